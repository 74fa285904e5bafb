import csv
import io
import json

import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from etl.errors import PagecutError
from etl.sources.listings import listed_urls

A, B, C = URLS = ["https://a.example/one", "https://b.example/two?x=1&y=2", "https://münchen.example/潮汐"]
CLEAN = "\n".join(URLS) + "\n"


def entries(content):
    return list(listed_urls("urls.txt", content.encode() if isinstance(content, str) else content, None))


def workbook():
    book = openpyxl.Workbook()
    book.active["A1"] = "Notes"
    sheet = book.create_sheet()
    for row in (["Export of May"], [], ["n", "URL"], [1, A], [2, "A title"], [], [3, f" {C} "]):
        sheet.append(row)
    sheet["B5"].hyperlink = B
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet_file():
    parquet.write_table(pyarrow.table({"n": [1, 2, 3], "site": ["a.example"] * 3, "url": URLS}), file := io.BytesIO())
    return file.getvalue()


SAVED_FORMS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "gbk": "网址,标题\nhttps://a.example/one,今天的潮汐时间表和注意事项\nhttps://b.example/two?x=1&y=2,海边的天气预报\nhttps://münchen.example/潮汐,关于潮汐的说明".encode(
        "gb18030"
    ),
    "cr": CLEAN.replace("\n", "\r"),
    "joined files": f"\ufeff{A}\n\ufeff{B}\n{C}\x1a",
    "blanks and comments": f"# tides\n\n{A}\n  \n# {A}/old\n// note\n{B}  # weekly\n{C}",
    "spaces": f"  {A}\t\n\xa0{B} \n{C}\u3000\n",
    "title row": f"Pages to read, March\n\nURL\n{CLEAN}",
    "no scheme": CLEAN.replace("https://", ""),
    "quoted": "".join(f'"{url}",\n' for url in URLS),
    "bullets": f"- {A}\n* <{B}>\n3. {C}",
    "trailing semicolons": CLEAN.replace("\n", ";\n"),
    "one line": "; ".join(URLS),
    "titles after a space": "".join(f"{url} A page of ours\n" for url in URLS),
    "csv": f'title,url,words\n"One, first",{A},5\n"Two\nlines",{B},6\n,,\nThree,{C},7\n',
    "semicolons": f"sep=;\nExport of 2 May;;\nid;Link;price\n1;{A};1,5\n2; {B} ;2,5\n3;{C};3\n",
    "tabs": "".join(f"{url}\t{n}\n" for n, url in enumerate(URLS)),
    "no heading": "".join(f"{url},2024/05/0{n}\n" for n, url in enumerate(URLS, 1)),
    "no heading, second column": "".join(f"{n};{url}\n" for n, url in enumerate(URLS)),
    "several url columns": "site,image_url,url\n" + "".join(f"a.example,{A}.png,{url}\n" for url in URLS),
    "repeated heading": f"url,n\n{A},1\nurl,n\n{B},2\n{C},3\n",
    "stray quote": f'url,title\n{A},"Open\n{B},"Shut"\n{C},x\n',
    "table in Markdown": "| n | url |\n|---|---|\n" + "".join(f"| 1 | {url} |\n" for url in URLS),
    "json": json.dumps(URLS, indent=1),
    "json objects": json.dumps({"n": 3, "pages": [{"image": f"{A}.png", "url": url} for url in URLS]}),
    "json lines": "".join(json.dumps({"n": 1, "link": url}) + "\r\n" for url in URLS),
    "markdown": f"# Reading\n\nSome words.\n\n- [One]({A}), ![]({A}.png)\n- <{B}>\n\nAnd (see {C}).\n\n    {A}/code",
    "xlsx": workbook(),
    "parquet": parquet_file(),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_list_as_people_save_it_gives_the_urls_of_a_clean_one(form):
    assert [(entry.url, entry.fault) for entry in entries(SAVED_FORMS[form])] == [(url, None) for url in URLS]


@pytest.mark.parametrize(
    "urls",
    [
        ["https://a.example/x,y"],
        ["https://a.example/7,114,one.html", "https://a.example/7,115,two.html"],
        ["https://a.example/x;id=1", "https://a.example/y;id=2"],
        ["https://a.example/x,1", A, B],
        ["https://a.example/my page.html", A],
        ["https://a.example/my page.html"],
        ["https://a.example/web/2020/https://b.example/", "https://a.example/?u=https://b.example/"],
        ["https://a.example/wiki/Rock_'n'", "https://a.example/#!/route"],
        ["HTTP://A.EXAMPLE/One", A, A],
    ],
)
@pytest.mark.parametrize("heading", ["", "url\n"])
def test_urls_are_passed_on_whole_and_as_given(urls, heading):
    assert [entry.url for entry in entries(heading + "\n".join(urls))] == urls


def test_a_missing_scheme_is_http_for_an_address_or_a_port():
    found = entries("127.0.0.1:8000/a\nlocalhost/a\na.example:8080\n//a.example/b\nwww.a.example")
    assert [entry.url.partition(":")[0] for entry in found] == ["http", "http", "http", "https", "https"]


def test_a_bad_line_names_its_number_and_shows_no_password():
    found = entries(
        f"ftp://ann:hunter2@a.example/\n\n{A}\nsee page.html\nhttp://\nhttps://a b/\nann:hunter2@a.example\n{B}"
    )
    assert [entry.url for entry in found if not entry.fault] == [A, B]
    assert [e.fault for e in found if e.fault] == [f"bad line: line {n} is not an http(s) URL" for n in (1, 4, 5, 6, 7)]
    assert "hunter2" not in repr(found)


@pytest.mark.parametrize("content", ["", "# none today\n\n", "id,url\n"])
def test_an_empty_list_is_reported_and_stops_nothing(content):
    assert [entry.fault for entry in entries(content)] == ["empty list: it names no URL"]


def test_an_overlong_url_is_a_bad_line_and_is_never_cut():
    assert [bool(entry.fault) for entry in entries(f"{A}{'x' * 5000}\n{A}{' ' * 99_000}x\n{B}")] == [False, True, False]


def test_line_numbers_count_the_lines_inside_cells():
    assert entries(f'url,note\n{A},"one\ntwo"\n,no URL\n')[1].fault == "bad line: line 4 is not an http(s) URL"


@pytest.mark.parametrize(
    "content",
    [
        b"%PDF-1.7\n" + A.encode(),
        b"\x89PNG\r\n\x1a\n\0\0",
        "A line of prose.\n" * 50 + A,
        f'{{"urls": [\n"{A}"',
        f"<!doctype html>\n{A}",
        b"PK\x03\x04",
    ],
)
def test_what_is_no_list_is_refused_in_one_line(content):
    with pytest.raises(PagecutError, match=r"^urls\.txt .*not a list of URLs.*$"):
        entries(content)


@given(
    st.lists(st.tuples(st.text('ab ,;"\n\t|', max_size=8), st.text("ab/,;=?1|", max_size=8)), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_any_csv_with_a_url_column_is_read_back(rows, delimiter, url_first):
    urls = [f"{A}/{path}z" for _, path in rows]
    table = [("note", "url"), *((note, url) for (note, _), url in zip(rows, urls, strict=True))]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(row[:: -1 if url_first else 1] for row in table)
    assert [entry.url for entry in entries(file.getvalue())] == urls


@given(st.lists(st.sampled_from([*'\n\r,;\t|" #<[:\0', A, "url", "http://", "a.example"])).map("".join))
def test_any_text_gives_entries_or_a_clear_error(text):
    try:
        found = entries(text)
    except PagecutError:
        return
    assert all(entry.fault or entry.url.startswith("http") for entry in found)
