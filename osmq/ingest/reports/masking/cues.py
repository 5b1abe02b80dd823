"""The phrases that indicate a personal name, for matching against text from `fold_text`."""

import re
import unicodedata
from collections.abc import Collection
from enum import Enum, auto
from itertools import groupby

# \w excludes the combining marks of Hebrew, Arabic, Indic scripts and Thai.
LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u09e5\u0a01-\u0e4e\u200c\u200d])"


class _FoldingTable(dict[int, str]):
    def __missing__(self, code_point: int) -> str:
        character = chr(code_point).lower()[0]
        is_alphabetic = code_point < 0x700 or 0x1E00 <= code_point < 0x2000
        self[code_point] = folded = unicodedata.normalize("NFD", character)[0] if is_alphabetic else character
        return folded


_FOLDING_TABLE = _FoldingTable(zip(map(ord, "ıłŁøØđĐς’"), "illooddσ'", strict=True))


def fold_text(text: str) -> str:
    """Return `text` in lower case and without accents. Every character keeps its index."""
    return text.lower() if text.isascii() else text.translate(_FOLDING_TABLE)


class CueStrength(Enum):
    STRONG = auto()  # What follows is almost always a name.
    WEAK = auto()  # What follows is a name unless it is a common word.
    INTRODUCTION = auto()  # What follows is a name only if it looks like one.


_PREFIX_PHRASES = {
    CueStrength.STRONG: (
        "my name|my name's|my names|name is|names is|name:|name :|name-|name -|name=|named|myself|mr|mrs|ms|miss|"
        "mister|dr|reported by|submitted by|sent by|signed|contact name|contact person|contact person is|"
        "contact persons|point of contact|point of contact is|focal point|focal point is|focal person|my name is|"
        "me llamo|mi nombre es|nombre:|sr|sra|señor|señora|doña|m'appelle|mon nom est|nom:|nom :|mme|madame|monsieur|"
        "meu nome é|me chamo|chamo-me|nome:|senhor|senhora|mi chiamo|signor|signora|mein name ist|ich heiße|"
        "ich heisse|herr|herrn|frau|ansprechpartner|ansprechpartnerin|mijn naam is|nazywam się|adım|nama saya|nama:|"
        "bapak|ibu|jina langu ni|naitwa|mwen rele|pangalan ko ay|ako si|tôi tên là|tên tôi là|mero naam|mera naam|"
        "зовут|моё имя|имя:|фио|мене звати|мене звуть|ονομάζομαι|με λένε|το όνομά μου είναι|"
        "اسمي|واسمي|الاسم|اسمه|اسمها|السيد|السيدة|نام من|اسم من|میرا نام|שמי|קוראים לי|"
        "मेरा नाम|मेरो नाम|माझे नाव|नाम:|नाम :|श्रीमती|श्री|আমার নাম|নাম:|என் பெயர்|이름은|이름:"
    ),
    CueStrength.WEAK: (
        "contact|contact me|contact with|call|phone|ring|ask for|talk to|talked to|talked with|speak to|speak with|"
        "spoke to|spoke with|write to|reach out to|name|regards|sincerely|thanks,|thank you,|attn|reporter|sender|"
        "caller|coordinator|coordinator is|volunteer|my son|my daughter|my wife|my husband|my mother|my father|"
        "my brother|my sister|my friend|my neighbor|my neighbour|my uncle|my aunt|my cousin|"
        "contacto|contactar a|contactar con|llamar a|llame a|llamen a|preguntar por|pregunte por|contacter|contactez|"
        "appeler|appelez|demander|demandez|contato|falar com|fale com|kontakt|hubungi|wasiliana na|"
        "контакт|контактное лицо|спросить|спросите|звонить|звоните|позвоните|связаться с|свяжитесь с|"
        "اتصل|اتصلوا|تواصل مع|تواصلوا مع|للتواصل|للتواصل مع|सम्पर्क:|सम्पर्क व्यक्ति|संपर्क:|যোগাযোগ:|연락처|담당자"
    ),
    CueStrength.INTRODUCTION: "this is|i am|i'm|im|it's|soy|je suis|sou|ich bin|hier ist|это|я",
}
CUE_STRENGTHS = {
    phrase: strength for strength, phrases in _PREFIX_PHRASES.items() for phrase in fold_text(phrases).split("|")
}


def _build_trie_pattern(phrases: Collection[str]) -> str:
    """Return a pattern for the longest of `phrases`. It is several times faster than their plain alternation."""
    branches = [
        re.escape(first) + _build_trie_pattern([phrase[1:] for phrase in group])
        for first, group in groupby(sorted(filter(None, phrases)), key=lambda phrase: phrase[0])
    ]
    return f"(?:{'|'.join(branches)}){'?' * ('' in phrases)}" if branches else ""


_SEPARATOR = r"(?:[ .:,=(\"“–—-]|(?<=[:,])\n)"
# The leading character class lets the regex engine skip to the start of a word.
PREFIX_CUE = re.compile(rf"\W({_build_trie_pattern(CUE_STRENGTHS)})(?:(?<=[:,=-])|{_SEPARATOR}){_SEPARATOR}{{0,4}}")
# The name precedes these. The group is for scripts without letter case.
SUFFIX_CUE = re.compile(
    r"\[(?:phone|email)\]| (?:here(?=[,.!:]| from)|speaking(?=[,.!])|(से संपर्क|को फोन|को कॉल|लाई सम्पर्क|लाई फोन))"
)
# In scripts without spaces, the cue and the name are matched together.
UNSPACED_NAME = re.compile(
    r"(?:我叫|名叫|名字[是叫]|姓名|联系人|聯絡人|聯繫人)[是为為:： ]{0,2}([一-鿿]{2,3})"
    r"|(?:我是|联系|聯絡|聯繫|找)[:： ]{0,2}([一-鿿]{2,3})(?![一-鿿])"
    r"|(?:名前は|氏名|担当者?は?|連絡先は?)[:：、 ]{0,2}([一-鿿々ァ-ヶー]{1,8}(?:[ ・][一-鿿々ァ-ヶー]{1,8})?)"
    r"|([一-鿿々]{1,5}|[ァ-ヶー・]{2,12})(?:さん|様|と申します|といいます)"
    r"|([一-鿿]{1,3})(?:先生|女士|小姐)"
    r"|([가-힣]{2,4}) ?(?:씨|님)"
    r"|(?:ชื่อ|ติดต่อคุณ|นางสาว)[: ]{0,2}([ก-๎]{2,15}(?: [ก-๎]{2,15})?)"
)

TITLES = frozenset(
    fold_text("mr mrs ms miss dr sr sra mme m herr frau señor señora don doña bapak pak ibu श्री").split()
)
PARTICLES = frozenset("de del dela la da das do dos di du van von der den bin binti ben al el".split())  # noqa: SIM905
STOP_WORDS = frozenset(
    fold_text(
        "a an and are as at be but by can cell contact call details e-mail email for from has have he her here him "
        "hotline i i'm if in info is it me mobile my name no not now number of on or our person ph phone please police "
        "ring she sms so tel text the their them they this to us via was we whatsapp who will with you your "
        "about between his road says since u "
        "y e o en con por para al el mi necesitamos estamos soy tengo et je nous au à pour suis em no na pelo estou "
        "und ich wir unter aus ist dan saya di dari kami ni at ve và ở telefon teléfono téléphone telefone numero "
        "и я мы у в на из по нам нас мне с тел телефон номеру και στο من في على و أنا رقم الرقم هاتف است هستم ہے "
        "है हो हूँ हूं हुँ और र से को का म मैं हम हामी कृपया लिए लागि फोन नंबर नम्बर आहे আমি আমরা ফোন ואני אני"
    ).split()
)
