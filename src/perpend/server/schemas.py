"""The shapes of our own API.

What a request may set is listed here and nowhere else. No field is a path, a URL or a scorer.
"""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from perpend.prompts.task import task_names
from perpend.server.config import MAX_TEXTS
from perpend.system import plugins
from perpend.types import Finding, Knowledge, Status, Term, Usage

if TYPE_CHECKING:
    Strategy = str
    Task = str
    Format = str
else:
    Strategy = Literal[*plugins.names("strategies")]
    Task = Literal[*(name for name in task_names() if name != "translate")]
    # A corpus keeps no lock, so it could not be reviewed.
    Format = Literal[*(name for name in plugins.names("formats") if name != "lines")]

Text = Annotated[str, AfterValidator(lambda text: text.encode(errors="replace").decode())]
Texts = Annotated[list[Text], Field(min_length=1, max_length=MAX_TEXTS)]
Remark = Annotated[Text, Field(max_length=2000)]
Lang = Annotated[str, Field(description="A BCP 47 tag or a name.", examples=["de"])]
Source = Annotated[str | None, Field(description="Detected if left out.", examples=["en"])]


class Asked(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewTerm(Asked):
    source: Annotated[Text, Field(min_length=1, max_length=200)]
    target: Annotated[Text, Field(min_length=1, max_length=200)]

    @property
    def term(self) -> Term:
        return Term(self.source, self.target)


class Method(Asked):
    source: Source = None
    model: str | None = Field(None, description="One of those that /api/info lists.")
    strategy: Strategy | None = None
    effort: Literal["low", "medium", "high"] | None = None
    instructions: Remark | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The fields that are the engine's options."""
        names = {"to", "source", "task", "style", "strategy", "effort", "formality"}
        names |= {"instructions", "format", "columns", "bilingual"}
        return self.model_dump(include=names, exclude_defaults=True)


class Translating(Method):
    to: Lang
    formality: Literal["formal", "informal"] | None = None


class Translate(Translating):
    texts: Texts
    context: Remark = Field("", description="What the texts are about. It is not translated.")
    glossary: list[NewTerm] = Field([], max_length=10_000)


class Rewrite(Method):
    texts: Texts
    task: Task
    style: Remark = ""


class Check(Asked):
    sources: Texts
    texts: Texts
    to: Lang
    source: Source = None
    glossary: list[NewTerm] = Field([], max_length=10_000)


class NewJob(Method):
    name: Annotated[Text, Field(min_length=1, max_length=200, examples=["notes.txt"])]
    to: Lang | None = None
    formality: Literal["formal", "informal"] | None = None
    task: Task | None = Field(None, description="In place of `to`, to rewrite.")
    style: Remark = ""
    format: Format | None = Field(None, description="By the name's suffix if left out.")
    columns: list[Remark] = []
    bilingual: bool = False
    lines: bool = Field(False, description="For plain text: a line that is not wrapped stays one.")
    glossary_to: Lang | None = Field(
        None, description="The language of a glossary that names none. Default: `to`."
    )

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if bool(self.to) == bool(self.task):
            raise ValueError("give either `to` or `task`")
        return self


class Typed(Asked):
    text: Annotated[Text, Field(max_length=100_000)]


class Edit(Typed):
    replaces: Text | None = Field(
        None, description="The text that was seen. If another has taken its place, this gets 412."
    )


class Pick(Asked):
    candidate: int


class Retry(Asked):
    instruction: Remark = ""


class Problem(BaseModel):
    error: str
    hint: str


class Candidate(BaseModel):
    origin: str
    text: str
    score: float | None
    findings: list[Finding]


class Verdict(BaseModel):
    id: str
    source: str
    text: str
    findings: list[Finding]
    risk: float


class Result(Verdict):
    """As `--json` prints it. The text of a failed segment is empty."""

    model_config = ConfigDict(extra="allow")
    lang: str
    status: Status
    candidates: list[Candidate]
    knowledge: Knowledge
    usage: Usage


class Results(BaseModel):
    source: str
    results: list[Result]


class Verdicts(BaseModel):
    results: list[Verdict]


class Named(BaseModel):
    tag: str
    name: str
    rtl: bool


class TaskOffered(BaseModel):
    name: str
    styled: bool = Field(description="It needs a style.")


class Info(BaseModel):
    version: str
    reviewing: bool
    models: list[str]
    effort: str
    sources: list[Named]
    targets: list[Named]
    suffixes: list[str]
    formats: dict[str, list[str]] = Field(description="The suffixes by kind of file.")
    tasks: list[TaskOffered]
    chat: list[str] = Field(description="The models that follow a formality.")
    max_upload: int = Field(description="Megabytes.")
