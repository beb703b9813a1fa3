"""The two things that Keras has no public name for."""

import keras

try:
    from keras.src.backend.common.masking import get_keras_mask
    from keras.src.backend.common.symbolic_scope import in_symbolic_scope
except ImportError as error:
    # Going on without them would count padding, and refuse the dummy batch that builds a model.
    raise ImportError(
        f"grayzone.keras does not support Keras {keras.__version__}, which has moved a function "
        f"that it needs ({error}); upgrade grayzone, or install keras==3.16.0"
    ) from error

__all__ = ["get_keras_mask", "in_symbolic_scope"]
