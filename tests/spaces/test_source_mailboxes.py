import mailbox

import pytest

from claimgraph.graph.spaces.sources.letters import read_letter
from tests.spaces.bound import Bound
from tests.spaces.mail import message


@pytest.fixture(params=[mailbox.mbox, mailbox.Maildir])
def box(request, notes):
    box = request.param(notes / "mail")
    yield box
    box.close()


@pytest.fixture
def bound(owner, box):
    return Bound(owner, mailbox={"path": "notes/mail"})


def test_a_message_is_decoded_and_its_mailbox_left_untouched(bound, box, notes):
    sent = message("Très bien.\nFrom now on, cone 6.", "1@studio.example", charset="latin-1", cte="8bit")
    sent.add_alternative("<p>Other words</p>", subtype="html")
    sent.add_attachment(b"\0\1", maintype="image", subtype="png", filename="kiln.png")
    box.add(sent)
    box.flush()
    before = {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in notes.rglob("*")}
    bound.sync()
    assert bound.texts() == {
        "1@studio.example": [
            "From: Zoë <zoe@studio.example>\nDate: Mon, 02 Mar 2026 10:00:00 +0100\nSubject: Glaçure\n"
            "Attachments: kiln.png\n\nTrès bien.\nFrom now on, cone 6."
        ]
    }
    observed = bound.saying("cone 6")
    assert (observed["source"]["ref"], observed["occurred_at"]) == (
        "mid:1@studio.example",
        "2026-03-02T09:00:00.000Z",
    )
    assert {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in notes.rglob("*")} == before


def test_messages_with_the_same_id_or_none_each_keep_their_record(bound, box):
    keys = {body: box.add(message(body, "same@x")) for body in ("One.", "Two.")}
    for copy in (message("Two.", "same@x"), message("Three."), message("Four.")):
        box.add(copy)
    box.flush()
    assert bound.counts() == ("complete", {"added": 4})
    claims = {body: bound.claim_on(body) for body in keys}
    box.remove(keys["One."])
    box.flush()
    assert bound.counts() == ("complete", {"gone": 1})
    assert bound.stale_claims() == [claims["One."]]


def test_marking_a_message_as_read_is_no_change(bound, box):
    key = box.add(message("One."))
    box.flush()
    bound.sync()
    read = box[key]
    if isinstance(box, mailbox.Maildir):
        read.set_subdir("cur")
    read.set_flags("S" if isinstance(box, mailbox.Maildir) else "RO")
    box[key] = read
    box.flush()
    assert bound.counts() == ("complete", {})


def test_an_mbox_is_the_same_with_crlf_and_is_refused_with_bare_carriage_returns(owner, notes):
    saved = b"".join(b"From zoe Mon Mar  2 10:00:00 2026\n%b\n" % bytes(message(body)) for body in "ab")
    (notes / "mail").write_bytes(saved)
    bound = Bound(owner, mailbox={"path": "notes/mail"})
    assert bound.counts() == ("complete", {"added": 2})
    for ending, outcome in ((b"\r\n", "complete"), (b"\r", "failed")):
        (notes / "mail").write_bytes(saved.replace(b"\n", ending))
        assert bound.counts() == (outcome, {})


def test_a_link_in_a_maildir_cannot_lead_out(owner, notes, tmp_path):
    mailbox.Maildir(notes / "mail")
    (tmp_path / "other").write_bytes(bytes(message("Not yours.")))
    (notes / "mail" / "new" / "1").symlink_to(tmp_path / "other")
    assert Bound(owner, mailbox={"path": "notes/mail"}).counts() == ("failed", {})


@pytest.mark.parametrize(
    ("data", "ending"),
    [
        (b"Content-Type: text/html\n\n<style>p{}</style><p>a &amp;\n<b>b</b></p><p>c", "\n\na & b\nc"),
        (b"Content-Type: text/plain; charset=unknown-8bit\n\ncaf\xc3\xa9", "café"),
        (b"Content-Type: text/plain; charset=koi8-r\nContent-Transfer-Encoding: base64\n\n0MXe2A==", "печь"),
        (b"Subject: caf\xc3\xa9\n\ncaf\xc3\xa9", "Subject: café\n\ncafé"),
        (b'From: "\nTo: a@[\nMessage-ID: <\nDate: soon\n\nStill read.', "Still read."),
        (b"Content-Type: multipart/mixed; boundary=lost\n\nStill read.", "Still read."),
    ],
)
def test_mail_as_it_really_arrives_is_read(data, ending):
    assert read_letter(data).text.endswith(ending)
