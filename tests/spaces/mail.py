"""Mail for a mailbox that a test binds."""

from email.message import EmailMessage


def message(body, message_id=None, **options):
    made = EmailMessage()
    made["From"], made["Subject"] = "Zoë <zoe@studio.example>", "Glaçure"
    made["Date"] = "Mon, 02 Mar 2026 10:00:00 +0100"
    if message_id:
        made["Message-ID"] = f"<{message_id}>"
    made.set_content(body, **options)
    return made
