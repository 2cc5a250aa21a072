import dspy
from pydantic import create_model


def asker(made):
    return ask if isinstance(made, dspy.Module) else None


def ask(program, given):
    signature = getattr(program, "signature", None) or program.predictors()[0].signature
    inputs = signature.input_fields.items()
    return dict(program(**{name: given.of(field.annotation) for name, field in inputs}).items())


def declared(value):
    """Of a signature, the model gives the output fields alone."""
    if not (isinstance(value, type) and issubclass(value, dspy.Signature)):
        return None
    fields = {name: (field.annotation, field) for name, field in value.output_fields.items()}
    return create_model(value.__name__, __module__=value.__module__, **fields)


def reset():
    dspy.configure(lm=None, adapter=None)
