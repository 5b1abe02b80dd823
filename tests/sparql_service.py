"""Serves dump items in Wikidata's RDF format from Oxigraph, over HTTP on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs

import pyoxigraph

_PREFIXES = """
@prefix wd: <http://www.wikidata.org/entity/> . @prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> . @prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix psv: <http://www.wikidata.org/prop/statement/value/> . @prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix wikibase: <http://wikiba.se/ontology#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix schema: <http://schema.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix geo: <http://www.opengis.net/ont/geosparql#> .
"""


@contextmanager
def run_sparql_service(items):
    """Yield a server with `url` and `requests`. Its `override_response(query)` may return (status, headers, body)."""
    with HTTPServer(("127.0.0.1", 0), _SparqlRequestHandler) as server:
        server.store, server.requests, server.override_response = pyoxigraph.Store(), [], lambda query: None
        turtle = _PREFIXES + "\n".join(triple for item in items for triple in _iter_triples(item))
        server.store.load(turtle, pyoxigraph.RdfFormat.TURTLE)
        server.url = f"http://127.0.0.1:{server.server_port}/sparql"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _SparqlRequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        [query] = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["query"]
        self.server.requests.append((self.headers["User-Agent"], query))
        status, headers, body = self.server.override_response(query) or (200, {}, self._execute_query(query))
        self.send_response(status)
        for name, value in {"Content-Type": "application/sparql-results+json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def _execute_query(self, query):
        return self.server.store.query(query).serialize(format=pyoxigraph.QueryResultsFormat.JSON)

    def log_message(self, *_):
        pass


def _iter_triples(item):
    if "redirect" in item:
        yield f"wd:{item['entity']} owl:sameAs wd:{item['redirect']} ."
        return
    subject = f"wd:{item['id']}"
    yield f"{subject} wikibase:sitelinks {len(item['sitelinks'])} ."
    for code, label in item["labels"].items():
        yield f"{subject} rdfs:label {json.dumps(label['value'], ensure_ascii=False)}@{code} ."
    for code, aliases in item["aliases"].items():
        yield from (f"{subject} skos:altLabel {json.dumps(alias['value'])}@{code} ." for alias in aliases)
    for site in item["sitelinks"]:
        site_url = f"https://{site.removesuffix('wiki').replace('_', '-')}.wikipedia.org/"
        yield f"<{site_url}wiki/{item['id']}> schema:about {subject} ; schema:isPartOf <{site_url}> ."
    for name, statements in item["claims"].items():
        best_rank = "preferred" if any(statement["rank"] == "preferred" for statement in statements) else "normal"
        for statement in statements:
            yield from _iter_statement_triples(subject, name, statement, statement["rank"] == best_rank)


def _iter_statement_triples(subject, name, statement, is_best_rank):
    if not (term := _format_term(statement["mainsnak"])):
        return
    predicates = [f"ps:{name} {term}", f"wikibase:rank wikibase:{statement['rank'].title()}Rank"]
    if is_best_rank:
        yield f"{subject} wdt:{name} {term} ."
        predicates.append("a wikibase:BestRank")
    if precision := statement["mainsnak"].get("datavalue", {}).get("value", {}).get("precision"):
        predicates.append(f"psv:{name} [ wikibase:timeValue {term} ; wikibase:timePrecision {precision} ]")
    for qualifier, [snak] in statement.get("qualifiers", {}).items():
        if qualifier_term := _format_term(snak):
            predicates.append(f"pq:{qualifier} {qualifier_term}")
    yield f"{subject} p:{name} [ {' ; '.join(predicates)} ] ."


def _format_term(snak):
    """Return None for "no value", which has no triple with the property."""
    if "datavalue" not in snak:
        return "[]" if snak["snaktype"] == "somevalue" else None
    value = snak["datavalue"]["value"]
    if "time" in value:
        year = int(value["time"][:5])
        year += year < 0 and value["precision"] >= 9
        return f'"{year:0{4 + (year < 0)}d}-01-01T00:00:00Z"^^xsd:dateTime'
    if "globe" in value:
        globe = "" if value["globe"].endswith("/Q2") else f"<{value['globe']}> "
        return f'"{globe}Point({value["longitude"]} {value["latitude"]})"^^geo:wktLiteral'
    return f"wd:{value['id']}"
