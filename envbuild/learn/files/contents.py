"""Which writes store an entity's file, which leave it alone, and what each entity held at each moment."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from envbuild.codecs.files import content_of, described_files, named_by
from envbuild.environments.model import Effect, Rule
from envbuild.jsontypes import Json
from envbuild.learn.behaviours import Behaviour
from envbuild.learn.exchanges import Exchange, source_of
from envbuild.learn.fields.evidence import MOST_CITED
from envbuild.learn.structure.history import Entity, History, LearnedField, LearnedType
from envbuild.learn.synthesis.inputs import sent_paths
from envbuild.rules.expressions import NOT_KNOWN, Choice, Const, Expr, Path, call, own
from envbuild.rules.functions.files import bytes_of, stored
from envbuild.rules.values import ABSENT, UNKNOWN, as_list
from envbuild.wire import first

Source = tuple[Behaviour, Path]  # a write, and where it is sent a file
_NO_FILE = Const(None)


def written_by(write: Exchange) -> list[Entity]:
    return [write.subject] if write.subject else write.rows


def files_sent(write: Exchange, entity: Entity) -> dict[Path, Json]:
    """The descriptions of the files that the write sends for the entity."""
    described = list(described_files(write.call.sent))
    if write.route.each and entity in write.rows:
        sent = {Path("value"): dict(zip(write.rows, as_list(write.value(write.route.each)), strict=False)).get(entity)}
    else:
        holders = dict.fromkeys(source_of(name.rpartition(".")[0]) for name in write.sent if described)
        sent = {each: write.value(each) for each in holders}
    return {source: value for source, value in sent.items() if value in described}


def _files_by_call(behaviour: Behaviour) -> list[dict[Path, Json]]:
    return [files_sent(each, entity) for each in behaviour.exchanges for entity in written_by(each)]


def sources_of(download: Exchange, acting: dict[Exchange, Behaviour]) -> Iterator[Source]:
    """The last of its entity's writes that sent what it gives."""
    entity, content = download.subject, download.transaction.response_body.raw
    for write in reversed(entity.writes[: bisect_right(entity.write_times, download.t)]) if entity and content else ():
        assert entity
        for source, described in files_sent(write, entity).items():
            if write in acting and content_of(write.call.sent, described) == content:
                yield acting[write], source
                return


@dataclass(eq=False)
class Slot:
    """The place of one file in the entities of a type, which may have several, such as a cover and a text."""

    history: History
    type: LearnedType
    sources: dict[Source, None]
    reads: list[Behaviour]
    name: str = ""
    rules: dict[Behaviour, Expr] = field(default_factory=dict)

    def learn(self, writing: list[Behaviour], taken: set[Source]) -> None:
        """`taken` are the sources of all the slots."""
        names = (f"stored_file{number if number > 1 else ''}" for number in range(1, len(self.type.fields) + 2))
        self.name = next(each for each in names if each not in self.type.fields)
        self.type.fields[self.name] = LearnedField(hidden=True)
        outcomes = self._outcomes({call_: each for each in writing for call_ in each.exchanges})
        self.rules = {each: self._rule(each, outcomes[each], taken) for each in writing}
        self._trace()
        for read in self.reads:
            read.against = [each for each in read.exchanges if not self._bears_out(each)]
            if read.against:
                read.withheld = "a recorded download is not what was uploaded, so the application changes some files"
        for download in (each for read in self.reads if not read.withheld for each in read.exchanges):
            self._take_in(download)
        for behaviour, rule in self.rules.items():
            if rule != own(self.name, "old"):
                behaviour.rules[self.name] = self._written_down(behaviour, rule)

    def doubt(self, behaviour: Behaviour, taken: set[Source]) -> None:
        """A file that is sent to something below the entity, such as a new version, may take the place of its own."""
        below = behaviour.type is not self.type and any(each.type is self.type for each in behaviour.route.bindings)
        if below and any((behaviour, source) not in taken for sent in _files_by_call(behaviour) for source in sent):
            lost = {self.name: self._written_down(behaviour, NOT_KNOWN)}
            target = Path("found", (self.type.name,))
            behaviour.side_effects.append(Effect(do="update", type=self.type.name, target=target, set=lost))

    def held(self, download: Exchange) -> Json:
        return self.history.value(download.subject, self.name, download.t) if download.subject else UNKNOWN

    def _outcomes(self, acting: dict[Exchange, Behaviour]) -> dict[Behaviour, set[str]]:
        """What the downloads on either side of a write that sends no file show of it."""
        seen: dict[Entity, dict[int, bytes | None]] = defaultdict(dict)
        for exchange in (each for read in self.reads for each in read.route.exchanges if each.subject):
            assert exchange.subject
            if is_whole(exchange) or exchange.transaction.status in (404, 410):
                seen[exchange.subject][exchange.t] = exchange.transaction.response_body.raw if exchange.ok else None
        outcomes: dict[Behaviour, set[str]] = defaultdict(set)
        for entity, downloads in seen.items():
            held: Json = UNKNOWN
            since: list[Behaviour] = []
            for t in sorted([*downloads, *entity.write_times]):
                write = self.history.exchanges[t]
                if t in downloads:
                    gone = downloads[t] is None and (len(since) == 1 or held is UNKNOWN)
                    for behaviour in since[:1] if gone else since:
                        outcomes[behaviour].add("gone" if gone else "kept" if downloads[t] == held else "open")
                    held, since = downloads[t], []
                elif sent := self._sent(acting.get(write), write, entity):
                    held, since = content_of(write.call.sent, sent), []
                elif write in acting:
                    since.append(acting[write])
        return outcomes

    def _sent(self, behaviour: Behaviour | None, write: Exchange, entity: Entity) -> Json:
        sent = files_sent(write, entity).items()
        return next((described for source, described in sent if (behaviour, source) in self.sources), None)

    def _rule(self, behaviour: Behaviour, outcomes: set[str], taken: set[Source]) -> Expr:
        calls = _files_by_call(behaviour)
        sent = dict.fromkeys(source for each in calls for source in each)
        ours = [each for each in sent if (behaviour, each) in self.sources]
        elsewhere = bool(sent) and all((behaviour, each) in taken for each in sent) and not ours
        # An edit of the entity leaves its file alone. What an action does to it has to be seen.
        plain = behaviour.route.ends_in_parameter or elsewhere
        kept = behaviour.action == "update" and (plain or outcomes == {"kept"})
        rule: Expr = own(self.name, "old") if kept else _NO_FILE if outcomes == {"gone"} else NOT_KNOWN
        unseen = [] if ours else [each for each in sent if (behaviour, each) not in taken]
        for source in [*unseen, *ours]:
            stores = call("upload", source) if source in ours else NOT_KNOWN
            always = stores == rule or all(source in each for each in calls)
            rule = stores if always else Choice(call("has", source), stores, rule)
        return rule

    def _trace(self) -> None:
        acting = {write: rule for behaviour, rule in self.rules.items() for write in behaviour.exchanges}
        for entity in self.type.entities:
            for span, write in enumerate(entity.writes, 1):
                scope = self.history.scope(write, entity)
                scope.names["value"] = files_sent(write, entity).get(Path("value"), ABSENT)
                entity.inferred[self.name, span] = acting.get(write, NOT_KNOWN).evaluate(scope)

    def _bears_out(self, download: Exchange) -> bool:
        """A capture that holds bodies as text may have lost an upload's bytes, or garbled them."""
        sent, got = bytes_of(self.held(download)), download.transaction.response_body.raw
        if not is_whole(download) or sent is None or sent == got:
            return True
        return sent in (b"", got.decode(errors="replace").encode(), got.decode("latin-1").encode())

    def _take_in(self, download: Exchange) -> None:
        """A download shows the file for as long as the writes before and after it left that alone."""
        entity, held, transaction = download.subject, self.held(download), download.transaction
        if not entity or not is_whole(download) or bytes_of(held) == transaction.response_body.raw:
            return
        media_type = first(transaction.response_headers, "content-type") or transaction.response_body.media_type
        file = (held or named_by(transaction.response_headers) | {"served_as": media_type}) | stored(
            transaction.response_body.raw
        )
        old = own(self.name, "old")
        keeping = {
            write for behaviour, rule in self.rules.items() if old in rule.walk() for write in behaviour.exchanges
        }
        kept = [write in keeping and not files_sent(write, entity) for write in entity.writes]
        start = end = bisect_right(entity.write_times, download.t)
        while start and kept[start - 1]:
            start -= 1
        while end < len(kept) and kept[end]:
            end += 1
        entity.inferred |= {(self.name, span): file for span in range(start, end + 1)}

    def _written_down(self, behaviour: Behaviour, rule: Expr) -> Rule:
        reads = (each for read in self.reads if not read.withheld for each in read.exchanges if each.subject)
        writes = set(behaviour.exchanges)
        cites = [each.cite for each in reads if each.subject and not writes.isdisjoint(each.subject.writes)]
        if rule == NOT_KNOWN:
            return Rule(rule=rule, withheld="no download shows what this call does to the file; record one after it")
        return Rule(rule=rule, support=len(cites), evidence=cites[:MOST_CITED])


def is_whole(download: Exchange) -> bool:
    return download.ok and download.transaction.status == 200 and download.transaction.response_body.kind != "unknown"


def admit_unread(behaviour: Behaviour, creates: list[Behaviour], needed: set[str]) -> None:
    """Serve an upload that only downloads bear out. No answer shows what it does to a size or a time."""
    given = {
        name
        for each in creates
        for name, rule in each.rules.items()
        if sent_paths(rule.rule) and not any(_files_by_call(each))
    }
    for name, field_ in behaviour.type.fields.items():
        settled = field_.link or field_.computed or field_.hidden or name in (*behaviour.type.keys, *given, *needed)
        if not settled and name not in behaviour.rules:
            behaviour.rules[name] = Rule(rule=NOT_KNOWN, withheld="no answer shows it after this call")
    behaviour.withheld = None
