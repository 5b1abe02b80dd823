"""Measures the recall of masking on generated reports: python benchmarks/reports_masking.py [--set development]"""

import argparse
import random
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import phonenumbers

from osmq.cli.output import print_table
from osmq.ingest.reports.cleaning import clean_text
from osmq.ingest.reports.masking import mask_texts

TEMPLATE_PATH = Path(__file__).with_suffix(".toml")
REPORTS_PER_TEMPLATE = 25
CATEGORIES = {"phone": "contact", "email": "contact", "link": "contact", "own": "own name", "cued": "cued name"}
_SEPARATORS = (" ", "-", ".", "", "‑", "–", " - ", "/", "\u00a0", "_", "·")
_ZERO_DIGITS = {"ar": "٠", "ne": "०", "hi": "०", "bn": "০", "th": "๐", "ja": "０", "zh": "０"}
_EMAIL_FORMATS = (
    "{}@example.org",
    "{}@mail.example.com",
    "{} (at) example (dot) org",
    "{}＠example.net",
    "{} @ example.org",
)


@dataclass
class GeneratedReport:
    language: str
    region: str
    text: str
    name_cells: list[str]
    # By placeholder, its value and the substrings of which none may remain.
    secrets: dict[str, tuple[str, list[str]]]


def generate_phone_number(generator: random.Random, region: str, language: str) -> str:
    """Return the region's example mobile number with random final digits, in a random notation."""
    number = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
    number.national_number += generator.randrange(10_000) - number.national_number % 10_000
    notation = generator.choice([phonenumbers.PhoneNumberFormat.NATIONAL, phonenumbers.PhoneNumberFormat.INTERNATIONAL])
    text = phonenumbers.format_number(number, notation)
    if generator.random() < 0.6:
        text = re.sub("[ -]", generator.choice(_SEPARATORS), re.sub("[()]", "", text))
    zero = ord(_ZERO_DIGITS.get(language, "0") if generator.random() < 0.5 else "0")
    return text.translate({ord("0") + digit: zero + digit for digit in range(10)})


def generate_reports(set_name: str, reports_per_template: int = REPORTS_PER_TEMPLATE) -> Iterator[GeneratedReport]:
    generator = random.Random(set_name)
    for language, data in tomllib.loads(TEMPLATE_PATH.read_text("utf-8"))[set_name].items():
        for template in data["templates"] * reports_per_template:
            region = generator.choice(data["regions"])
            parts = [generator.choice(data[key]) for key in ("given", "family")]
            name, phone = data.get("separator", " ").join(parts), generate_phone_number(generator, region, language)
            user = generator.choice(["kx{}", "k.x{}", "k_x{}+aid"]).format(generator.randrange(100, 1000))
            digits = phonenumbers.normalize_digits_only(phone)
            link = generator.choice(
                [f"/form?email={quote(user)}%40example.org", f"/r?m={digits}", f"/sms/{digits}/new"]
            )
            # Particles and other fragments of one or two Latin letters identify nobody.
            name_words = [word for word in re.split("[ '-]", " ".join(parts)) if word.istitle() or not word.isascii()]
            secrets = {
                "own": (name, name_words),
                "cued": (name, name_words),
                "phone": (phone, [digits[:4], digits[-4:]]),
                "email": (generator.choice(_EMAIL_FORMATS).format(user), [user[:3]]),
                "link": (f"https://example.org{link}", [user[:3], digits[-4:]]),
            }
            secrets = {key: secret for key, secret in secrets.items() if f"{{{key}}}" in template}
            text = template.format(**{key: value for key, (value, _) in secrets.items()})
            text = generator.choice([str, str, str.lower, str.upper])(text)
            name_cells = generator.choice([parts, [name]]) if "own" in secrets else []
            yield GeneratedReport(language, region, unicodedata.normalize("NFC", text), name_cells, secrets)


def is_leaked(fragment: str, masked_text: str) -> bool:
    text = re.sub(r"\[[A-Z]+\]", " ", masked_text)
    if fragment.isdecimal():
        return fragment in phonenumbers.normalize_digits_only(text)
    pattern = re.escape(unicodedata.normalize("NFC", fragment).casefold())
    is_spaced_word = (
        fragment.isalpha() and fragment.lower() != fragment.upper() and not re.fullmatch("k.?x?.?", fragment)
    )
    return bool(re.search(rf"\b{pattern}\b" if is_spaced_word else pattern, text.casefold()))


def measure_recall(reports: list[GeneratedReport], show_misses: bool = False) -> dict[str, list[bool]]:
    """Return, by category, whether each injected value was masked completely."""
    outcomes = defaultdict(list)
    for report in reports:
        [masked_text] = mask_texts([clean_text(report.text)], report.name_cells)
        for key, (_, fragments) in report.secrets.items():
            is_masked = not any(is_leaked(fragment, masked_text) for fragment in fragments)
            outcomes[CATEGORIES[key]].append(is_masked)
            if show_misses and not is_masked:
                print(f"{key}: {masked_text}")
    return outcomes


def measure_library_recall(reports: list[GeneratedReport]) -> list[bool]:
    """Return whether phonenumbers alone finds each phone number, given the true region, which a load does not know."""
    leniency = phonenumbers.Leniency.POSSIBLE
    reports = [report for report in reports if "phone" in report.secrets]
    return [phonenumbers.PhoneNumberMatcher(report.text, report.region, leniency).has_next() for report in reports]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="test", choices=tomllib.loads(TEMPLATE_PATH.read_text("utf-8")))
    parser.add_argument("--misses", action="store_true", help="print each masked text that still has a injected value")
    options = parser.parse_args()
    reports = list(generate_reports(options.set))
    outcomes = measure_recall(reports, options.misses) | {
        "phone, by phonenumbers alone": measure_library_recall(reports)
    }
    print(f"{len(reports):,} reports in {len({report.language for report in reports})} languages")
    print_table([{"value": key, "count": len(row), "recall": sum(row) / len(row)} for key, row in outcomes.items()])


if __name__ == "__main__":
    main()
