import io

from PIL import Image

from tests.render.helpers import element, page, png, size_of


def test_strips_show_the_real_images_where_the_boxes_say(render):
    html = """<!doctype html><title>picture</title><div style="height: 100vh"></div><img id=a src=a.png>
    <div style="height: 5000px"></div><div id=b style="height: 50px; background: url(b.png)"></div>"""
    layout = render(page(html, late={"/a.png": png(200, 900, "red"), "/b.png": png(5, 5, "blue")}))
    strips = [Image.open(io.BytesIO(strip)).convert("RGB") for strip in layout.picture]
    assert [strip.size for strip in strips] == [(1280, 4096), (1280, layout.geometry.height - 4096)]

    def pixel(x, y):
        return strips[int(y) // 4096].getpixel((int(x), int(y) % 4096))

    for name, color in (("a", (255, 0, 0)), ("b", (0, 0, 255))):
        left, top, right, bottom = layout.geometry.boxes[element(layout, name)]
        assert pixel(left, top) == pixel(right - 1, bottom - 1) == color
        assert pixel(left, top - 1) == pixel(right, bottom - 1) == (255, 255, 255)


def test_an_ordinary_page_gets_no_picture_and_fetches_nothing(render):
    capture = page("<p>Words<img src=a.png>", late={"/a.png": png(5, 5)})
    layout = render(capture)
    assert (layout.picture, capture.resources.fetched, layout.missing_resources) == ([], [], 1)


def test_only_the_backgrounds_of_this_page_are_fetched(render):
    css = ".other, #no .here { background: url(a.png) } @media screen { .no, p.here { background: url(b.png) } }"
    capture = page(f"<title>picture</title><style>{css}</style><p class=here style='mask: url(#m)'>Words")
    render(capture)
    assert capture.resources.fetched == ["https://site.example/b.png"]


def test_a_wide_image_fits_the_picture(render):
    layout = render(page("<title>picture</title><img id=a src=a.png>", late={"/a.png": png(2528, 1000)}))
    assert size_of(layout, "a") == (1264, 500)


def test_the_picture_of_a_very_tall_page_ends_at_the_limit(render):
    layout = render(page('<title>picture</title><p style="margin-top: 3000000px">The end'))
    assert (len(layout.picture), layout.texts) == (16, ["The end"])
