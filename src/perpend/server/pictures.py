"""Our own API for the page or slide that a segment stands on, before and after translation."""

import asyncio
from typing import Literal

from fastapi import APIRouter, Response

from perpend.server.opened import Reading
from perpend.server.refusals import Refusal
from perpend.system.storage import read_bytes

router = APIRouter(tags=["review"])


@router.get("/segments/{at}/picture", response_class=Response)
async def draw_page(at: int, side: Literal["source", "target"], opened: Reading) -> Response:
    """The segment's page as a PNG, or a sketch of its slide as an SVG, with every change so far."""
    review = opened.review
    row, page = review.rows[opened.require_row(at)], opened.page_of(at)
    if page is None:
        raise Refusal(404, "This segment stands on no page that can be drawn.")
    if side == "source":
        data, text = review.file.plan.pair.data, row.segment.visible
    else:
        await review.save()
        data, text = read_bytes(review.output), (row.masked or row.segment).visible
    if page["areas"]:
        from perpend.formats.pdf.preview import page_image

        image = await asyncio.to_thread(page_image, data, page["number"])
        return Response(image, media_type="image/png")
    from perpend.formats.office.pptx.sketch import sketch_slide

    sketch = await asyncio.to_thread(sketch_slide, data, page["number"], text)
    return Response(sketch, media_type="image/svg+xml")
