from functools import cache

from google import genai

from arena.worker import Endpoint, Task

JSON = "application/json"


@cache
def client(endpoint: Endpoint):
    http = genai.types.HttpOptions(base_url=endpoint.base_url)
    return genai.Client(api_key=endpoint.api_key, http_options=http, **endpoint.options)


def configured(task: Task, **given):
    return genai.types.GenerateContentConfig(
        system_instruction=task.instructions, **given, **task.options
    )


def finished(task: Task, chunks):
    chunks = list(chunks)
    for candidate in chunks[-1].candidates or ():
        if candidate.finish_reason not in (None, genai.types.FinishReason.STOP):
            task.report("finish_reason", candidate.finish_reason.value)
    return chunks


def generate(task: Task, config):
    """The response, or its chunks if it is streamed."""
    api = client(task.endpoint).models
    request = {"model": task.endpoint.model, "contents": task.prompt, "config": config}
    if task.endpoint.stream:
        return finished(task, api.generate_content_stream(**request))
    return finished(task, [api.generate_content(**request)])


def send(task: Task, chat, message):
    if task.endpoint.stream:
        return finished(task, chat.send_message_stream(message))
    return finished(task, [chat.send_message(message)])


def start_chat(task: Task, config):
    return client(task.endpoint).chats.create(model=task.endpoint.model, config=config)


def with_functions(task: Task, **output):
    if not task.tools:
        return generate(task, configured(task, **output))
    config = configured(task, tools=[tool.documented_function for tool in task.tools], **output)
    # The SDK warns against automatic function calling outside a chat.
    return send(task, start_chat(task, config), task.prompt)


def with_declarations(task: Task, **output):
    if not task.tools:
        return generate(task, configured(task, **output))
    declarations = [
        genai.types.FunctionDeclaration(
            name=tool.name, description=tool.description, parameters_json_schema=tool.schema
        )
        for tool in task.tools
    ]
    config = configured(
        task, tools=[genai.types.Tool(function_declarations=declarations)], **output
    )
    chat, tools = start_chat(task, config), {tool.name: tool for tool in task.tools}
    chunks = send(task, chat, task.prompt)
    while calls := [call for chunk in chunks for call in chunk.function_calls or ()]:
        results = [
            genai.types.Part.from_function_response(
                name=call.name, response={"result": tools[call.name].run(call.args)}
            )
            for call in calls
        ]
        chunks = send(task, chat, results)
    return chunks


def text_of(chunks):
    return "".join(chunk.text or "" for chunk in chunks)


def control(task: Task):
    return text_of(with_functions(task))


def typed(task: Task):
    schema = task.output_class.model_json_schema()
    chunks = with_functions(task, response_mime_type=JSON, response_json_schema=schema)
    return task.output_class.model_validate_json(text_of(chunks))


def typed_parsed(task: Task):
    (response,) = with_functions(task, response_mime_type=JSON, response_schema=task.output_type)
    return response.parsed


def typed_schema(task: Task):
    chunks = with_declarations(task, response_mime_type=JSON, response_json_schema=task.schema)
    return text_of(chunks)
