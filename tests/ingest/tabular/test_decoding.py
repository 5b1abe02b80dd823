import pytest
from hypothesis import given
from hypothesis import strategies as st

from osmq.errors import OsmqError
from osmq.ingest.tabular import decode_text, describe_encoding


def build_csv(text):
    return f'id,text,lat,lon\n1,"{text}",50.1,20.1\n'


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Droga do Świdnicy zalana, część mostu leży w źródle."),
        ("cp1251", "Дорога к школе затоплена, проезда нет с самого утра."),
        ("cp1252", "La route près de l'école est coupée à côté du marché."),
        ("cp1252", "A ponte de São João não está aberta."),
        ("cp1253", "Ο δρόμος προς το σχολείο είναι κλειστός από το πρωί."),
        ("cp1256", "الطريق إلى المدرسة مغلق منذ الصباح"),
        ("cp932", "学校へのバスは朝から止まっています。トンネルが冠水しました。"),
        ("cp949", "학교로 가는 도로가 아침부터 침수되었습니다."),
        ("utf-16", "Дорога"),
        ("utf-8", "plain"),
    ],
)
def test_decode_text_detects_encoding(encoding, text):
    assert decode_text(build_csv(text).encode(encoding), "a.csv") == (build_csv(text), encoding)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp1254", "Köprü yıkıldı, sağ şerit kapalı."), ("cp1250", "Silnice u řeky je uzavřená, voda ještě stoupá.")],
)
def test_decode_text_rejects_tied_code_pages(encoding, text):
    with pytest.raises(OsmqError, match=rf"a\.csv is not UTF-8.*{encoding}.*--encoding"):
        decode_text(build_csv(text).encode(encoding), "a.csv")


def test_decode_text_does_not_trust_best_score_of_baltic_code_page():
    with pytest.raises(OsmqError, match="--encoding"):
        decode_text("ID,Tarih,Ad,Tür\n1,,Sabah,Sanal Sürüş ışığı\n".encode("cp1254"), "a.csv")


@given(st.text(st.characters(codec="utf-8", categories=["L", "So", "P"]), min_size=1))
def test_decode_text_reads_any_valid_utf_8(text):
    assert decode_text(text.encode(), "a.csv")[1] == "utf-8"


def test_decode_text_replaces_truncated_utf_8_character():
    data = "Café fermé à côté ".encode() + "😀".encode()[:2]

    assert decode_text(data, "a.csv") == ("Café fermé à côté \ufffd", "utf-8")


def test_decode_text_accepts_stray_bytes_in_ascii_text():
    data = b"The bridge is closed. " * 100 + b"Ann\x89\xdb\x9d is here, and the fa\xcc\xa4ade fell."

    text, _ = decode_text(data, "a.csv")

    assert text.count("The bridge is closed.") == 100


def test_decode_text_rejects_wrong_explicit_encoding():
    with pytest.raises(OsmqError, match=r"a\.csv is not valid utf-8"):
        decode_text(b"Caf\xe9 shut", "a.csv", "utf-8")


def test_describe_encoding_omits_utf_8():
    assert [describe_encoding("a.csv", name) for name in ("utf-8", "cp1250")] == [[], ["Read a.csv as cp1250."]]
