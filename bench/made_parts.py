"""The parts of a made page, as HTML: its body, and the comments, teasers, offers and notices around it."""

import random
import re
from dataclasses import dataclass
from html import escape

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_NAMES = ("Anna K.", "jmiller", "Tom", "Li Wei", "Marta", "guest42", "R. Okafor", "Sofia Lind", "Pavel", "Noor Aziz")
_HIDING = (" hidden", ' style="display:none"', ' style="display: none" aria-hidden="true"')
_SHORT_LINE = 70  # characters


@dataclass
class Parts:
    """Draws the parts of one page. `others` are the paragraphs of other texts in its language."""

    chance: random.Random
    phrases: dict[str, str]
    others: list[list[str]]
    naming: str  # "telling", "opaque" or "none"
    has_landmarks: bool

    def maybe(self, probability: float) -> bool:
        return self.chance.random() < probability

    def say(self, kind: str) -> str:
        return escape(self.chance.choice(self.phrases[kind].split("|")))

    def box(self, content: str, names: str, landmark: str = "div", more: str = "") -> str:
        tag = landmark if self.has_landmarks else "div"
        if self.naming == "telling":
            more += f' class="{self.chance.choice(names.split())}"'
        elif self.naming == "opaque":
            more += f' class="css-{random.Random(names).getrandbits(24):x}"'
        return f"<{tag}{more}>{content}</{tag}>"

    def link(self, text: str) -> str:
        slug = "-".join(re.findall(r"[a-z]+", text.lower())[:7]) or "p"
        return f'<a href="/{self.chance.choice([slug, f"news/{slug}", self.chance.randint(1, 9999)])}">{text}</a>'

    def sentences(self, most: int) -> str:
        paragraphs = self.chance.choice(self.others)
        paragraph = max(self.chance.choices(paragraphs, k=3), key=len)
        return escape(" ".join(_SENTENCE_END.split(paragraph)[: self.chance.randint(1, most)])[:500])

    def headline(self) -> str:
        return headline_of(self.chance, self.sentences(1))

    def byline(self) -> str:
        date = f"{self.chance.randint(1, 28)}.{self.chance.randint(1, 12)}.{self.chance.randint(2012, 2026)}"
        return self.box(f"{self.say('by')} {self.chance.choice(_NAMES)} · {date}", "byline meta post-info", "p")

    def menu(self) -> str:
        items = self.phrases["menu"].split("|")
        links = [self.link(item) for item in self.chance.sample(items, self.chance.randint(2, len(items)))]
        listed = "<ul>" + "".join(f"<li>{link}</li>" for link in links) + "</ul>"
        return self.box(self.chance.choice([listed, " | ".join(links), " ".join(links)]), "menu nav links", "nav")

    def footer(self) -> str:
        lines = {f"<p>{self.say('footer')}</p>" for _ in range(self.chance.randint(1, 4))}
        content = sorted(lines) + [self.menu()] * self.maybe(0.5)
        self.chance.shuffle(content)
        return "<hr>" * self.maybe(0.2) + self.box("".join(content), "footer site-footer bottom", "footer")

    def cards(self, count: int) -> list[tuple[str, str]]:
        return [(self.headline(), self.sentences(3)) for _ in range(count)]

    def listed(self, cards: list[tuple[str, str]]) -> str:
        shape = self.chance.choice(
            [
                "<h3>{link}</h3><p>{summary}</p>",
                "<h2>{link}</h2><p>{summary}</p>",
                '<img src="/t.jpg" width="120" height="80" alt=""><h4>{link}</h4><div>{summary}</div>',
                "<div>{link}</div><div>{summary}</div>",
                '<a href="/story"><h3>{title}</h3><p>{summary}</p></a>',
                "<p><b>{link}</b><br>{summary}</p>",
                '<h3>{title}</h3><p>{summary} <a href="/more">»</a></p>',
            ]
        )
        tag = self.chance.choice(["div", "article", "li"])
        items = [shape.format(link=self.link(title), title=title, summary=summary) for title, summary in cards]
        style = ' style="display:grid;grid-template-columns:1fr 1fr 1fr;gap:16px"' * self.maybe(0.25)
        return f"<div{style}>" + "".join(self.box(item, "card teaser item", tag) for item in items) + "</div>"

    def teasers(self) -> str:
        cards = self.cards(self.chance.choice([2, 3, 3, 4, 5, 6, 8, 12, 25]))
        links = "<ul>" + "".join(f"<li>{self.link(title)}</li>" for title, _ in cards) + "</ul>"
        heading = "<h{0}>{1}</h{0}>".format(self.chance.randint(2, 4), self.say("related")) * self.maybe(0.75)
        content = links if self.maybe(0.25) else self.listed(cards)
        return self.box(heading + content, "related more-stories widget", self.chance.choice(["aside", "section"]))

    def inline_teaser(self) -> str:
        label, link = self.say("related"), self.link(self.headline())
        shapes = [
            f"<p>{label}: {link}</p>",
            f"<p><strong>{label}:</strong> {link}</p>",
            f"<p><b>{label}:</b> {link}</p>",
            f"<p><b>{label.upper()}: {link}</b></p>",
            f"<p><em>{label}: {link}</em></p>",
            self.box(f"<span>{label}</span> {link}", "related inline-link", "aside"),
            self.box(f"<h4>{label}</h4><ul><li>{link}<li>{self.link(self.headline())}</ul>", "related box", "aside"),
            self.box(f"<p>{label}</p><h3>{link}</h3><p>{self.sentences(1)}</p>", "teaser promo", "aside"),
        ]
        return self.chance.choice(shapes)

    def posts(self, texts: list[str]) -> str:
        tag, has_reply = self.chance.choice(["div", "li", "article"]), self.maybe(0.6)
        reply = self.link(self.say("reply")) * has_reply
        return "".join(self.box(f"{self.byline()}<div><p>{text}</p></div>{reply}", "comment", tag) for text in texts)

    def comments(self) -> str:
        texts = [self.sentences(5) for _ in range(self.chance.choice([1, 2, 3, 5, 8, 15]))]
        form = f"<form><h3>{self.say('reply')}</h3><textarea></textarea><button>{self.say('button')}</button></form>"
        content = f"<h3>{self.say('comments')}</h3>{self.posts(texts)}{form * self.maybe(0.5)}"
        return self.box(content, "comments comments-area discussion", "section")

    def offer(self) -> str:
        lines = sorted({f"<p>{self.say('offer')}</p>" for _ in range(self.chance.randint(1, 3))})
        button = self.say("button")
        action = self.chance.choice([f"<button>{button}</button>", f"<p>{self.link(button)}</p>", "<input>", ""])
        heading = f"<h3>{self.say('button')}</h3>" * self.maybe(0.5)
        return self.box(heading + "".join(lines) + action, "paywall promo newsletter cta gate")

    def message(self) -> str:
        hiding = self.chance.choice(_HIDING)
        if self.maybe(0.3):
            return f"<p{hiding}>{self.say('message')}</p>"
        lines = sorted({f"<p>{self.say('message')}</p>" for _ in range(self.chance.randint(1, 2))})
        return self.box("".join(lines), "message success error status", more=hiding)

    def notice(self) -> str:
        place = self.chance.choice(["", ' style="position:fixed;bottom:0;background:#eee"', ' role="dialog"'])
        content = f"<p>{self.say('notice')}</p>" * self.chance.randint(1, 2) + f"<button>{self.say('button')}</button>"
        return self.box(content, "cookie-banner consent modal", more=place)

    def advert(self) -> str:
        return self.box(self.say("advert"), "ad advert slot")

    def share(self) -> str:
        return self.box(" ".join(self.link(self.say("share")) for _ in range(3)), "share social tools")

    def biography(self) -> str:
        return self.box(f"<p><b>{self.chance.choice(_NAMES)}</b> {self.say('biography')}</p>", "author-bio about")

    def embedded_post(self, text: str) -> str:
        """Return a post that the author quotes, which is body."""
        name = self.chance.choice(_NAMES)
        credit = f'— {name} (@{name.split()[0].lower()}) <a href="https://social.example/1">May 4, 2021</a>'
        kind = self.chance.choice(["twitter-tweet", "instagram-media", "bluesky-embed", "mastodon-embed"])
        quote = f'<blockquote class="{kind}"><p lang="en" dir="ltr">{text}</p>{credit}</blockquote>'
        wrapper = self.chance.choice(["embed", "social-embed", "embed-twitter", "media widget", "wp-block-embed"])
        if self.maybe(0.45):  # the site draws it itself, as a card that may be one link
            prefix = self.chance.choice(["tweet", "post", "social", "embed", "status", "toot"])
            handle = f'<span class="{prefix}-handle">@{name.split()[0].lower()}</span>'
            picture = '<img src="/p.jpg" alt="">' * self.maybe(0.6)
            head = f'<div class="{prefix}-header">{picture}<span>{name}</span> {handle}</div>'
            inside = f'{head}<div class="{prefix}-{self.chance.choice(["text", "body", "content"])}">{text}</div>'
            inside = (
                f'<a href="{self.chance.choice(["https://social.example/1", "/p/1"])}">{inside}</a>'
                if self.maybe(0.7)
                else inside
            )
            quote = f'<div class="{prefix}">{inside}</div>'
        return f'<div class="{wrapper}">{quote}</div>' if self.maybe(0.5) else quote

    def folded(self, heading: str, content: str) -> str:
        """Return a section of the body that a click opens."""
        if self.maybe(0.5):
            return f"<details><summary>{heading}</summary>{content}</details>"
        panel = self.box(content, "panel collapse answer", more=self.chance.choice(_HIDING))
        return self.box(f'<h3><button aria-expanded="false">{heading}</button></h3>{panel}', "accordion faq")

    def body(self, lines: list[str]) -> list[str]:
        """Return an element for each line or run of lines. Short lines are headings, or in a run a list."""
        is_short = [len(line) < _SHORT_LINE and line[-1] not in '.!?。:"”' for line in lines] + [False]
        paragraph = self.chance.choices(["<p>{}</p>", "<div>{}</div>", "{}<br><br>"], [12, 1, 1])[0]
        folds, elements, number = self.maybe(0.08), [], 0
        while number < len(lines):
            text, end = escape(lines[number]), number + 1
            if is_short[number] and is_short[end]:
                end = is_short.index(False, number)
                elements.append("<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines[number:end]) + "</ul>")
            elif is_short[number] and folds and end < len(lines):
                elements.append(self.folded(text, f"<p>{escape(lines[end])}</p>"))
                end += 1
            elif is_short[number]:
                elements.append(f"<h2>{text}</h2>")
            elif number and len(text) < 280 and self.maybe(0.12):
                elements.append(self.embedded_post(text))
            else:
                elements.append(paragraph.format(self._with_link(text)))
            number = end
        return elements

    def _with_link(self, text: str) -> str:
        words = text.split(" ")
        if len(words) > 8 and self.maybe(0.15):
            start = self.chance.randrange(len(words) - 2)
            end = start + self.chance.randint(1, 6)
            words[start:end] = [self.link(" ".join(words[start:end]))]
        return " ".join(words)


def headline_of(chance: random.Random, sentence: str) -> str:
    words = sentence.split()
    return (" ".join(words[: chance.randint(2, 11)]) if len(words) > 3 else sentence[:20]).rstrip(".,。")
