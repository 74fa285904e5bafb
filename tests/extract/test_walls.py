import pytest

from etl.render.markup import read_markup
from etl.runners.single_page import make_document
from etl.settings import Settings

MENU = "<nav>" + "".join(f'<a href="/{name}">{name}</a> ' for name in ("Home", "Tides", "Weather", "Login")) + "</nav>"
PASSWORD = '<form><label>Name</label><input name="user"><label>Password</label><input type="password"></form>'
TEASERS = "".join(f"<h3>Story {n}</h3><p>The harbour board met on day {n} about dredging.</p>" for n in range(9))
PROSE = (
    "<p>The status tells a client that the server has nothing under the name it asked for, without saying whether that"
    " is for now or for good. Crawlers therefore try again some days later, and browsers show whatever page came.</p>"
    "<p>Operators should watch their logs for it, since a sudden rise most often means that a deployment has renamed"
    " something which others still link to. A redirect from the old name is nearly always the cheapest cure.</p>"
    "<p>Some servers answer with a success code and an apology in the body instead, which misleads every machine that"
    " reads them, and search engines have had to learn to recognise such pages from their wording and their length.</p>"
)


def judge(title, body):
    layout = read_markup(f"<title>{title}</title>{MENU}<main>{body}</main>", "https://a.example/page")
    return make_document(layout, Settings(reader="markup")).defect


@pytest.mark.parametrize(
    ("reason", "title", "body"),
    [
        (
            "bot check",
            "Just a moment...",
            "<h1>a.example</h1><noscript>Enable JavaScript and cookies to continue</noscript>",
        ),
        ("bot check", "a.example", "<p>Checking your browser before accessing a.example.</p>"),
        ("bot check", "Attention Required! | Cloudflare", f'<div id="cf-wrapper">{TEASERS}</div>'),
        ("bot check", "Harbour News", "<h1>Please verify you are a human</h1><p>Press and hold the button.</p>"),
        ("bot check", "Nur einen Moment…", "<p>Bestätigen Sie, dass Sie ein Mensch sind.</p>"),
        ("bot check", "安全验证", "<p>请完成下方验证后继续操作</p>"),
        ("bot check", "Ой!", "<h1>Подтвердите, что запросы отправляли вы, а не робот</h1>"),
        ("soft 404", "404 Not Found", "<h1>Not Found</h1><p>The requested URL was not found on this server.</p>"),
        ("soft 404", "Harbour News", "<h1>Oops! That page can’t be found.</h1><p>Maybe try a search?</p>"),
        ("soft 404", "Harbour News", "<p>Sorry, the page you were looking for doesn't exist.</p>"),
        ("soft 404", "Page not found – Harbour News", f"<p>We couldn't find the page you asked for.</p>{TEASERS}"),
        ("soft 404", "Fehler 404: Seite nicht gefunden", "<p>Zurück zur Startseite</p>"),
        ("soft 404", "Page introuvable | Le Port", "<p>La page que vous cherchez n’existe pas.</p>"),
        ("soft 404", "页面不存在_海港新闻", "<p>很抱歉，您访问的页面不存在或已被删除。</p>"),
        ("soft 404", "ページが見つかりません", "<p>トップへ戻る</p>"),
        ("login wall", "Sign in · Harbour", PASSWORD),
        ("login wall", "Harbour News", "<p>You must be logged in to view this page.</p>"),
        ("login wall", "Anmelden", f"<h1>Anmelden</h1>{PASSWORD}"),
        ("login wall", "海港论坛", f"<p>请登录后查看全文</p>{PASSWORD}"),
        (None, "404 Not Found - HTTP", f"<h1>404 Not Found</h1>{PROSE}"),
        (None, "Page not found", f"<p>The page you are looking for does not exist: we all know the line.</p>{PROSE}"),
        (
            None,
            "How to fix a 404 Not Found",
            '<p>When you see "the page you requested was not found", check the link.</p>',
        ),
        (None, "Why captchas fail", f"<p>Sites ask you to verify you are human all day.</p>{PROSE}"),
        (None, "CAPTCHA - Glossary", f'<h1>CAPTCHA</h1>{PROSE}<div class="g-recaptcha"></div>'),
        (None, "Missing diver not found", "<h1>Missing diver not found</h1><p>The search goes on today.</p>"),
        (None, "Route 404 closed", "<h1>Route 404 closed</h1><p>Buses take the coast road until May.</p>"),
        (None, "Ferry cancelled", f"<p>No ferry today.</p><p>You must be logged in to post a comment.</p>{PASSWORD}"),
        (None, "Login - API reference", "<h1>Login</h1><p>Opens a session and returns its token.</p>"),
        (None, "Contact", '<p>Write to the harbour master.</p><div class="g-recaptcha"></div>'),
    ],
)
def test_walls_and_pages_that_only_look_like_them(reason, title, body):
    assert judge(title, body) == reason
