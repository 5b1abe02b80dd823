"""Replaces contacts and personal names in report text with placeholders."""

from collections.abc import Iterable, Sequence

from osmq.ingest.reports.masking.contacts import EMAIL, PHONE, mask_contacts
from osmq.ingest.reports.masking.names import mask_names


def mask_texts(texts: Sequence[str], reporter_names: Iterable[str] = ()) -> list[str]:
    """Mask the `texts` of one report. `reporter_names` are the cells of its name columns."""
    return mask_names(list(map(mask_contacts, texts)), reporter_names)


def has_contact(text: str) -> bool:
    masked_text = mask_contacts(text)
    return PHONE in masked_text or EMAIL in masked_text
