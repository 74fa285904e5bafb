import csv
import io
import os
import pty
import signal
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from etl.errors import PagecutError
from etl.export.csv_text import write_csv
from etl.export.statements import split
from etl.records.text import storable
from tests.support.commands import PAGECUT, pagecut, wait_for

TEXTS = st.text(st.sampled_from("a1 \t\r\n\"',;\\=+-@$/*:") | st.characters(), max_size=8).map(storable)


def test_queries_run_as_they_are_typed(cli):
    expected = {
        "SELECT count(*) FROM pages WHERE url LIKE '%s%' OR title = ':name';": "count\n0\n",
        "-- a=b; c\nselect 7 % 4 AS a, '{\"b\": 1}'::jsonb ? 'b' AS b, NULL AS c": "a,b,c\n3,true,\n",
        "select url, title from pages": "url,title\n",
        "select 'c:\\' a, E'\\';' b, $x$;$$$x$ c, 1 \";\" /* ; /* ; */ ; */;;": "a,b,c,;\nc:\\,';,;$$,1\n",
        "select 1.50 a, -2 b, 'infinity'::date c, array[1, 2] d": 'a,b,c,d\n1.50,-2,infinity,"{1,2}"\n',
        "create table t (n int); insert into t values (1), (2)": "",
        "with gone as (delete from t where n = 1 returning n) select * from gone": "n\n1\n",
        "begin; delete from t; select n into u from t; table t; rollback; vacuum t; table t": "n\nn\n2\n",
        "do $$ begin perform 1; end $$; show search_path": 'search_path\n"pagecut, public"\n',
        "copy t to stdout": "2\n",
        "select '=1+1' AS \"@a\"": "'@a\n'=1+1\n",
    }
    assert {query: cli("sql", query) for query in expected} == expected


def test_a_query_may_come_from_a_file_or_standard_input_or_be_shipped(cli, tmp_path):
    (tmp_path / "my query.sql").write_bytes("\ufeff-- mine\r\nSELECT :'a' AS a\r\n".encode())
    assert cli("sql", tmp_path / "my query.sql", "--set", "a=it's=é") == "a\nit's=é\n"
    assert cli("sql", "-", input="select 1 a") == "a\n1\n"
    assert cli("sql", "search", "--set", "words=x") == "url,title,snippet\n"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("selec 1", 'syntax error at or near "selec"'),
        ("select titel from pages", 'column "titel" does not exist. Perhaps you meant'),
        ("select 1 / (n - 900) from generate_series(1, 1000) n", "division by zero"),
        ("select 'open", "unterminated quoted string"),
        (" ; -- nothing", "the query is empty"),
        ("why_no_text", "the query needs --set url=VALUE"),
        ("absent.sql", "cannot read absent.sql: No such file"),
    ],
)
def test_an_error_names_its_cause(cli, query, message):
    with pytest.raises(PagecutError, match=message):
        cli("sql", query)


def test_an_error_is_one_line_and_a_failing_status(database):
    done = pagecut("sql", "select *\nfrom nowhere", check=False)
    assert (done.returncode, done.stderr) == (1, 'pagecut: relation "nowhere" does not exist\n')


def test_an_endless_result_streams_and_ends_quietly_when_its_reader_leaves(database):
    query = "WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) TABLE t"
    with subprocess.Popen([PAGECUT, "sql", query], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(6) == b"n\n1\n2\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_ctrl_c_cancels_the_statement(query):
    with subprocess.Popen([PAGECUT, "sql", "select pg_sleep(600)"], stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: query("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "pagecut: canceling statement due to user request\n"


def test_a_terminal_gets_no_control_characters(database):
    screen, terminal = pty.openpty()
    subprocess.run([PAGECUT, "sql", "select E'\\x1b[2J\\u009b' a"], stdout=terminal, check=True)
    assert os.read(screen, 100) == b"a\r\n\\u001b[2J\\u009b\r\n"
    os.close(screen)
    os.close(terminal)


def test_a_variable_is_always_one_literal(query):
    @given(TEXTS)
    def check(value):
        (statement,) = split("select:'a', ':''a'''", {"a": value})
        assert query(statement) == [(value, ":'a'")]

    check()


@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=4))
def test_csv_reads_back_whole_and_holds_no_formula(rows):
    file = io.BytesIO()
    write_csv(file, ["a", "b"], [rows])
    _, *read = csv.reader(io.StringIO(file.getvalue().decode(), newline=""))
    for row, original in zip(read, rows, strict=True):
        for cell, value in zip(row, original, strict=True):
            assert cell in (value, f"'{value}")
            assert not cell.startswith(tuple("=+-@\t\r")) or float(cell) <= 0
