"""Transliterates Cyrillic and Greek words as English labels do, and detects a name's script."""

import re
import unicodedata
from collections.abc import Callable, Mapping

type Replacer = Callable[[str], str]


def build_replacer(replacements: Mapping[str, str]) -> Replacer:
    """Return a function that applies `replacements` in one pass, longest first. ^ and $ match a word's ends."""
    patterns = sorted(replacements, key=len, reverse=True)
    regex = re.compile("|".join(f"({pattern})" for pattern in patterns))
    return lambda word: regex.sub(lambda match: replacements[patterns[(match.lastindex or 1) - 1]], word)


def parse_replacements(rules: str) -> dict[str, str]:
    """Parse `rules` of the form OLD>NEW, separated by spaces."""
    return dict(rule.split(">") for rule in rules.split())


transliterate_cyrillic = build_replacer(
    parse_replacements(
        "а>a б>b в>v г>g д>d е>e ё>yo ж>zh з>z и>i й>y к>k л>l м>m н>n о>o п>p р>r с>s т>t у>u ф>f х>kh ц>ts ч>ch "
        "ш>sh щ>shch ъ> ы>y ь> э>e ю>yu я>ya ^е>ye ае>aye ое>oye ье>ye ий$>y ый$>y ей$>ei ия$>ia "
        "і>i ї>yi є>ye ґ>g ў>u ђ>dj ј>j љ>lj њ>nj ћ>ć џ>dž ѓ>gj ќ>kj ѕ>dz ә>a ғ>g қ>k ң>n ө>o ұ>u ү>u һ>h"
    )
)
# Its input has no accents.
transliterate_greek = build_replacer(
    parse_replacements(
        "α>a β>v γ>g δ>d ε>e ζ>z η>i θ>th ι>i κ>k λ>l μ>m ν>n ξ>x ο>o π>p ρ>r σ>s ς>s τ>t υ>y φ>f χ>ch ψ>ps ω>o "
        "ου>ou αυ>av ευ>ev αυ(?=[θκξπστφχψ])>af ευ(?=[θκξπστφχψ])>ef γγ>ng ^γκ>g ^μπ>b μπ>mb ^ντ>d"
    )
)
# Other Latin orthographies transcribe Slavic names differently: Gorki, Tschechow, Dostojewskij.
_SLAVIC_ENDING = re.compile(r"(k(i|ij|ii|y)|[eo](w|ff)|o[ij])$")
_anglicize_slavic_name = build_replacer(
    parse_replacements("ki[ij]?$>ky off$>ov eff$>ev o[ij]$>oy tsch>ch tch>ch sch>sh ch>kh w>v j>y")
)


def anglicize_spelling(spelling: str) -> str:
    """Return the English transcription of a normalized Slavic surname, and any other `spelling` unchanged."""
    return _anglicize_slavic_name(spelling) if _SLAVIC_ENDING.search(spelling) else spelling


def detect_script(name: str) -> str:
    """Return the lower-case Unicode script of most letters of `name`, such as "latin" or "cyrillic"."""
    if name.isascii() or not (letters := list(filter(str.isalpha, name))):
        return "latin"
    scripts = [unicodedata.name(letter, "unknown").partition(" ")[0] for letter in letters]
    return max(dict.fromkeys(scripts), key=scripts.count).lower()
