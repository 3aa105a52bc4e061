import secrets
from contextlib import nullcontext
from typing import Any

from django import forms

from bandits.parameters import split_assignments
from bandits.registry import SELECTORS, selector_class
from evaluation import InputError
from evaluation.formats.source import Source
from judging.creation.drafts import Files
from judging.models import Campaign
from judging.names import checked_name

#: Settings with a number and a default, each of which is also an option of `create`.
NUMERIC_SETTINGS = (
    "budget",
    "top",
    "max_per_pair",
    "seed",
    "min_pool",
    "depth",
    "task_size",
    "tests_per_task",
    "pass_percent",
    "tests_to_exclude",
    "lease_minutes",
)


def _parameters_help() -> str:
    described = (
        f"{name}: " + "; ".join(f"{p.name}={p.default} ({p.help.lower()})" for p in cls.parameters)
        for name, cls in SELECTORS.items()
    )
    return f"KEY=VALUE, separated by spaces. Defaults for {'. '.join(described)}."


class CampaignForm(forms.ModelForm[Campaign]):
    """The settings of a new campaign, from the page or the command line."""

    param = forms.CharField(
        label="Selector parameters", required=False, help_text=_parameters_help()
    )

    class Meta:
        model = Campaign
        fields = ("name", "selector", *NUMERIC_SETTINGS)
        widgets = {"selector": forms.Select(choices=[(name, name) for name in SELECTORS])}

    def validate_unique(self) -> None:
        """Left to the caller, so that settings can be checked before a database exists."""

    def clean_name(self) -> str:
        try:
            return checked_name(self.cleaned_data["name"], "A campaign's name")
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def clean_seed(self) -> int:
        seed: int | None = self.cleaned_data["seed"]
        return secrets.randbelow(2**31) if seed is None else seed

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.errors:
            return data
        try:
            selector = selector_class(data["selector"])
            self.instance.params = selector.parse_params(split_assignments(data["param"].split()))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        if selector.needs_budget and data["budget"] is None:
            self.add_error("budget", f"{selector.name} never stops by itself, so it needs one.")
        return data

    def campaign_fields(self) -> dict[str, Any]:
        names = (*CampaignForm.Meta.fields, "params")
        return {name: getattr(self.instance, name) for name in names}


class _ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class _ManyFilesField(forms.FileField):
    widget = _ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(upload) for upload in data or []]


class UploadForm(CampaignForm):
    topics = forms.FileField(help_text="id<TAB>text, a table with a header, or JSON Lines.")
    passages = forms.FileField(help_text="The same forms. Only the passages needed are kept.")
    qrels = forms.FileField(
        required=False, help_text="topic iter doc grade. Also gives test pairs."
    )
    runs = _ManyFilesField(required=False, help_text="topic Q0 doc rank score tag. Choose many.")
    pool = forms.FileField(required=False, help_text="topic doc")
    test_pairs = forms.FileField(required=False, help_text="question<TAB>better<TAB>worse")
    skip_missing = forms.BooleanField(
        required=False, help_text="Drop pooled topics and passages that have no text."
    )

    def file_fields(self) -> list[forms.BoundField]:
        return [field for field in self if isinstance(field.field, forms.FileField)]

    def further_settings(self) -> list[forms.BoundField]:
        names = ("selector", "param", *NUMERIC_SETTINGS)
        return [self[name] for name in names if name != "budget"]

    def sources(self) -> Files:
        data = self.cleaned_data
        single = ("topics", "passages", "qrels", "pool", "test_pairs")
        return Files(
            runs=[_source(upload) for upload in data["runs"]],
            **{name: _source(data[name]) for name in single if data[name]},
        )


def _source(upload: Any) -> Source:
    return Source(upload.name, lambda: nullcontext(upload.file))


class SettingsForm(forms.ModelForm[Campaign]):
    class Meta:
        model = Campaign
        fields = ("instructions", "consent", "budget", "lease_minutes")
        widgets = {name: forms.Textarea({"rows": 7}) for name in ("instructions", "consent")}

    def clean(self) -> dict[str, Any]:
        # Browsers send CRLF. A consent text that differed only so would be asked for again.
        for name in ("instructions", "consent"):
            if name in self.cleaned_data:
                self.cleaned_data[name] = self.cleaned_data[name].replace("\r\n", "\n")
        return self.cleaned_data
