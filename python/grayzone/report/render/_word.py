"""A document as a Word file, with real tables that a co-author can edit."""

import io
import zipfile
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.shared import Inches, Pt, RGBColor

from grayzone.report._document import Alert, Document, Picture, Reference, Table, printable, typeset
from grayzone.report.render._numbers import with_minus_signs
from grayzone.report.render._pictures import rendered

_TEXT_WIDTH = 6.5


def word_file(document: Document, archive_comment: bytes) -> bytes:
    file = docx.Document()
    file.core_properties.author, file.core_properties.comments = "", ""
    file.core_properties.title = printable(document.title)[:255]
    file.sections[0].left_margin = file.sections[0].right_margin = Inches(1)
    cell_style, reference_style = _styled(file)
    file.add_heading(typeset(document.title), 0)
    for section in document.sections:
        if section is document.first_of_supplement:
            file.add_heading("Supplement", 0).paragraph_format.page_break_before = True
        file.add_heading(typeset(section.title), 1)
        for block in section.blocks:
            if isinstance(block, Table):
                _add_table(file, block, cell_style)
            elif isinstance(block, Picture):
                _add_picture(file, block)
            elif isinstance(block, Reference):
                file.add_paragraph(block, reference_style)
            else:
                file.add_paragraph().add_run(typeset(block)).bold = isinstance(block, Alert) or None
    if document.command:
        file.add_paragraph(f"This command repeats the analysis: {printable(document.command)}")
    content = io.BytesIO()
    file.save(content)
    with zipfile.ZipFile(content, "a") as archive:
        archive.comment = archive_comment
    return content.getvalue()


def _styled(file: Any) -> tuple[Any, Any]:
    """Set a manuscript's sizes, and return the styles of a table's cells and of a reference."""
    cell, reference = (
        file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH) for name in ("Table Text", "Reference")
    )
    sizes = {
        "Title": 17,
        "Heading 1": 12,
        "Normal": 10,
        "Caption": 9,
        "Table Text": 8.5,
        "Reference": 8.5,
    }
    for name, size in sizes.items():
        style = file.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), RGBColor(0, 0, 0)
        style.paragraph_format.line_spacing, style.paragraph_format.space_after = 1, Pt(5)
    file.styles["Heading 1"].paragraph_format.space_before = Pt(10)
    file.styles["Caption"].font.bold = False
    for each in cell.paragraph_format, reference.paragraph_format:
        each.space_before = each.space_after = Pt(1)
    reference.paragraph_format.left_indent = Inches(0.25)
    reference.paragraph_format.first_line_indent = Inches(-0.25)
    return cell, reference


def _add_picture(file: Any, picture: Picture) -> None:
    paragraph = file.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    paragraph.add_run().add_picture(io.BytesIO(rendered(picture, "png")[0]))
    file.add_paragraph(typeset(picture.title), style="Caption")


def _add_table(file: Any, table: Table, style: Any) -> None:
    file.add_paragraph(typeset(table.title), style="Caption").paragraph_format.keep_with_next = True
    grid = file.add_table(0, len(table.rows[0]), style="Table Grid")
    widths = [Inches(_TEXT_WIDTH * share) for share in table.widths(92)]
    grid.autofit = False
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = width
    for number, texts in enumerate(table.rows):
        row = grid.add_row()
        marks, cells = ["w:cantSplit", *["w:tblHeader"] * (number == 0)], row.cells
        row._tr.get_or_add_trPr().extend(
            map(OxmlElement, marks)
        )  # python-docx has no name for them
        is_heading = number == 0 or not texts[1:]
        if not texts[1:]:  # as `merge` would, which takes time in proportion to the whole table
            for cell in cells[1:]:
                row._tr.remove(cell._tc)
            cells[0]._tc.grid_span, cells[0].width = len(cells), sum(widths)
        for place, (cell, text) in enumerate(zip(cells, texts, strict=False)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style.style_id  # setting it by object searches all the styles
            paragraph.add_run(typeset(with_minus_signs(text))).bold = is_heading or None
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if place else None
            is_last = number + 1 == len(table.rows)
            paragraph.paragraph_format.keep_with_next = is_heading or (
                table.is_short and not is_last
            )
    file.add_paragraph(style=style)
