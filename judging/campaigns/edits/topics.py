"""Applying an edit to one topic that the campaign already has: its question and its passages."""

from dataclasses import dataclass, field

from evaluation.errors import examples
from evaluation.pooling import merge_duplicates
from judging.campaigns.edits.reading import EditDraft
from judging.db import turns
from judging.models import Change, Item, Topic
from judging.refusals import BadValueError
from judging.selection.resizing import resize_pool

Kind, Answers = Change.Kind, Change.Answers


@dataclass
class TopicEdit:
    """The edit of one topic. `apply` stores it, and fills in what it has changed."""

    topic: Topic
    draft: EditDraft
    discard_answers: bool
    #: The ids of texts that were corrected earlier, and whose kept answers may now be discarded.
    #: The question has the id "".
    kept_before: set[str]
    changes: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    #: The ids of the items that stay in the pool with a corrected text.
    rewritten: set[int] = field(default_factory=set)
    _removed: dict[int, Item.Removal] = field(default_factory=dict)
    #: The texts of the passages that need an item, by document id.
    _unplaced: dict[str, str] = field(default_factory=dict)

    def apply(self) -> None:
        topic = self.topic
        items = list(topic.items.all())
        judged = {item.index: (item.text, item.doc_ids) for item in items}
        discards_all_answers = self._correct_question()
        pooled = {doc_id for item in items for doc_id in item.doc_ids}
        for item in items:
            self._revise(item)
        texts = self.draft.texts_for_additions()
        for doc_id in self.draft.add_passages.get(topic.query_id, ()):
            if doc_id not in pooled:
                self._unplaced[doc_id] = texts[doc_id]
                self._note(Kind.PASSAGE_ADDED, doc_id, new_text=texts[doc_id])
        if not self.changes:
            return
        if discards_all_answers:
            self._replace_all(items)
        added = self._place([item for item in items if item.index not in self._removed])
        if len(self._removed) == len(items) and not added:
            raise BadValueError(
                f"Topic {topic.query_id} would have no passage left. Drop the topic instead."
            )
        # An item that leaves the pool keeps the text and the ids with which it was judged.
        changed = [
            item
            for item in items
            if item.index not in self._removed and (item.text, item.doc_ids) != judged[item.index]
        ]
        turns.update(changed, ["text", "doc_ids"])
        resize_pool(topic, removed=self._removed, added=added)

    def _note(self, kind: Change.Kind, doc_id: str = "", **details: str) -> None:
        self.changes.append(
            Change(kind=kind, query_id=self.topic.query_id, doc_id=doc_id, **details)
        )

    def _answers(self, old_text: str) -> str:
        """Return what becomes of the answers to a text. An import can lack the text altogether."""
        if not old_text:
            return ""
        return Answers.DISCARDED if self.discard_answers else Answers.KEPT

    def _is_correction(self, doc_id: str, old: str, new: str | None) -> bool:
        """Return True for another text, or for the same text whose answers are now discarded."""
        if new is None:
            return False
        return new.strip() != old.strip() or (self.discard_answers and doc_id in self.kept_before)

    def _correct_question(self) -> bool:
        """Correct the question if the draft does. Return True if that discards all answers."""
        old, new = self.topic.text, self.draft.questions.get(self.topic.query_id)
        if new is None or not self._is_correction("", old, new):
            return False
        self.topic.text = new
        self._note(Kind.TOPIC_CORRECTED, old_text=old, new_text=new, answers=self._answers(old))
        return self._answers(old) == Answers.DISCARDED

    def _revise(self, item: Item) -> None:
        """Drop and correct the item's passages.

        The item, and with it the answers, stays with the passages in `keeping`. Those are the ones
        that did not change, or else the corrected ones if their answers are kept.
        """
        texts, to_drop = self.draft.texts, self.draft.drop_passages.get(self.topic.query_id, ())
        dropped = [doc_id for doc_id in item.doc_ids if doc_id in to_drop]
        staying = [doc_id for doc_id in item.doc_ids if doc_id not in to_drop]
        corrected = [d for d in staying if self._is_correction(d, item.text, texts.get(d))]
        if not (dropped or corrected):
            return
        old_text, answers = item.text, self._answers(item.text)
        keeping = [doc_id for doc_id in staying if doc_id not in corrected]
        if keeping and old_text:
            self.warnings.append(
                f"In topic {self.topic.query_id}, {examples(keeping)} had the same text as "
                f"{examples(dropped + corrected)}, and stays in the pool with that text."
            )
        elif corrected and answers != Answers.DISCARDED:
            item.text = texts[corrected[0]]
            keeping = [d for d in staying if texts.get(d, item.text).strip() == item.text.strip()]
            self.rewritten.add(item.pk)
        for doc_id in dropped:
            self._note(Kind.PASSAGE_DROPPED, doc_id, old_text=old_text)
        for doc_id in corrected:
            # A copy that parts from its item takes no answers with it, so there is no choice.
            own = answers if doc_id in keeping or not keeping else ""
            details = {"old_text": old_text, "new_text": texts[doc_id], "answers": own}
            self._note(Kind.PASSAGE_CORRECTED, doc_id, **details)
        self._unplaced |= {doc_id: texts[doc_id] for doc_id in corrected if doc_id not in keeping}
        if not keeping:
            self._removed[item.index] = Item.Removal.CORRECTED if staying else Item.Removal.DROPPED
            item.doc_ids = staying
            return
        item.doc_ids = keeping
        if dropped:  # An item without an index records the dropped copies for `dropped_item_ids`.
            removal = Item.Removal.DROPPED
            Item.all.create(topic=self.topic, removal=removal, doc_ids=dropped, text=old_text)

    def _replace_all(self, items: list[Item]) -> None:
        """Give every passage a new item. Its pairs are then new, and anyone may judge them."""
        for item in items:
            if item.index not in self._removed:
                self._removed[item.index] = Item.Removal.CORRECTED
                self._unplaced |= dict.fromkeys(item.doc_ids, item.text)
        if blank := [doc_id for doc_id, text in self._unplaced.items() if not text]:
            raise BadValueError(
                f"Topic {self.topic.query_id} cannot be judged again, because the campaign has no "
                f"text for {examples(blank)}. Give a passages file that has them too."
            )

    def _place(self, items: list[Item]) -> dict[str, list[str]]:
        """Merge the items and passages that now have the same text, and return the new texts."""
        place = {i: number for number, tier in enumerate(self.topic.standings) for i in tier}
        by_text: dict[str, Item] = {}
        # Of two items with one text, the higher keeps its answers, so that a best passage stays so.
        for item in sorted(items, key=lambda each: (place[each.index], each.index)):
            first = by_text.setdefault(item.text.strip(), item)
            if first is not item and not self.rewritten.isdisjoint((first.pk, item.pk)):
                first.doc_ids = [*first.doc_ids, *item.doc_ids]
                self._removed[item.index] = Item.Removal.MERGED
                self.warnings.append(
                    f"In topic {self.topic.query_id}, {item.doc_ids[0]} now has the same text as "
                    f"{first.doc_ids[0]}, whose answers count for both."
                )
        added = {}
        for group in merge_duplicates(self._unplaced, self._unplaced):
            text = self._unplaced[group[0]]
            if same := by_text.get(text.strip()):
                same.doc_ids = [*same.doc_ids, *group]  # files name an item by its first id
            else:
                added[text] = group
        return added
