"""The `IndetSnSpArray` family, `Band` and the rules that choose one."""
