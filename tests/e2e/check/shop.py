"""Classes as people write them, each with something that its JSON Schema does not say."""

from datetime import date
from decimal import Decimal
from uuid import UUID, uuid4

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

SHELVES = {"north", "south"}


class Line(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    count: int = Field(gt=0)
    each: Decimal = Field(alias="eachEuro")


class Receipt(BaseModel):
    till: str
    shelf: str
    opened: date
    closed: date
    lines: list[Line] = Field(min_length=1)
    sum: Decimal
    stamp: UUID = Field(default_factory=uuid4)

    @field_validator("till")
    @classmethod
    def numbered(cls, till):
        if not till.lower().startswith("till#"):
            raise ValueError("no such till")
        return till.upper()

    @field_validator("shelf")
    @classmethod
    def known(cls, shelf):
        if shelf not in SHELVES:
            raise ValueError("no such shelf")
        return shelf

    @model_validator(mode="after")
    def adds_up(self):
        if self.closed <= self.opened:
            raise ValueError("closed too early")
        if (due := sum(line.count * line.each for line in self.lines)) != self.sum:
            raise ValueError(f"the sum should be {due}")
        return self


class Basket(BaseModel):
    """It states that weights are unique, and never checks that."""

    weights: list[int] = Field(min_length=1, json_schema_extra={"uniqueItems": True})
    total: int

    @model_validator(mode="after")
    def adds_up(self):
        if sum(self.weights) != self.total:
            raise ValueError(f"the total is {sum(self.weights)}")
        return self


class Voucher(BaseModel):
    code: str

    @field_validator("code")
    @classmethod
    def checksum(cls, code):
        if sum(map(ord, code)) != 17 * 41 * 3:
            raise ValueError("bad checksum")
        return code


class ShownVoucher(Voucher):
    code: str = Field(examples=["{" * 17])


class Restock(BaseModel):
    lines: list[Line]
    due_on: date = Field(alias="dueOn")
