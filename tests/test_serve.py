"""The service, started by its command and asked by the real `openai` client."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import openai
import pytest
from commands import compgen
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from service import GREETING, ROOMS, TOOLS, break_parsing, client_of, hub, serving, tool  # noqa: F401

from fairseq_compgen.cli.main import build_parser
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations import learn_notation
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.tool_calls import tool_calls
from fairseq_compgen.service.access import MAX_BODY

CHAT = "/v1/chat/completions"
LIGHT, LOCK = ("light", {"room": "office"}), ("lock", {"room": "office"})


@pytest.fixture(scope="module")
def service(hub):  # noqa: F811
    """It acts at any confidence, since a model this small has too few rows to calibrate on."""
    with serving(hub, min_confidence=0) as running:
        yield running
        assert "office" not in running.log() and "Traceback" not in running.log()


def user(content):
    return {"role": "user", "content": content}


def ask(service, said, tools=TOOLS, **options):
    """The completion, once it is known to be valid, and to be the same when it is streamed."""
    request = {"model": "any", "messages": [user(said)] if isinstance(said, str) else said, "tools": tools, **options}
    whole = ChatCompletion.model_validate(service.client.chat.completions.create(**request).to_dict())
    chunks = list(service.client.chat.completions.create(**request, stream=True))
    deltas = [ChatCompletionChunk.model_validate(chunk.to_dict()).choices[0].delta for chunk in chunks]
    (choice,) = whole.choices
    assert [call.function.to_dict() for delta in deltas for call in delta.tool_calls or ()] == [
        call.function.to_dict() for call in choice.message.tool_calls or ()
    ]
    assert "".join(delta.content or "" for delta in deltas) == (choice.message.content or "")
    assert choice.finish_reason == chunks[-1].choices[0].finish_reason == ("tool_calls" if calls(whole) else "stop")
    return whole


def calls(completion):
    listed = completion.choices[0].message.tool_calls or ()
    return [(call.function.name, json.loads(call.function.arguments)) for call in listed]


def content(completion):
    return completion.choices[0].message.content


def send(service, path, body, method="POST", **headers):
    connection = HTTPConnection(service.url.removeprefix("http://"))
    connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
    response = connection.getresponse()
    return response.status, json.loads(response.read())


def named(name):
    return {"type": "function", "function": {"name": name}}


def allowed(*names):
    return {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": list(map(named, names))}}


def test_a_sure_answer_is_tool_calls(service):
    one, two = ask(service, "light the office"), ask(service, "secure the office")
    assert (calls(one), calls(two), content(one)) == ([LIGHT], [LIGHT, LOCK], None)
    assert len({call.id for whole in (one, two) for call in whole.choices[0].message.tool_calls}) == 3


def test_the_clients_own_helper_puts_a_stream_together(service):
    request = {"model": "any", "messages": [user("secure the office")], "tools": TOOLS}
    with service.client.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
        whole = stream.get_final_completion()
    assert calls(whole) == [LIGHT, LOCK] and whole.usage.prompt_tokens == 3


def test_a_reply_is_content(service):
    for choice in ("auto", "none", "required"):
        assert content(ask(service, "hello there", tool_choice=choice)) == GREETING


def test_without_tools_the_target_is_content(service):
    whole = ask(service, "light the office", openai.omit)
    assert not calls(whole) and json.loads(content(whole)) == {"name": "light", "arguments": {"room": "office"}}
    wanted = {"type": "json_schema", "json_schema": {"name": "city", "schema": {"required": ["city"]}}}
    message = ask(service, "light the office", openai.omit, response_format=wanted).choices[0].message
    assert message.content is None and message.refusal.startswith("Sorry")


def test_it_reads_the_last_user_message(service):
    parts = [{"type": "text", "text": "lock"}, {"type": "text", "text": "the office"}]
    earlier = [user("light the attic"), {"role": "assistant", "content": "Done."}]
    assert calls(ask(service, [*earlier, user(parts), {"role": "developer", "content": "Be brief."}])) == [LOCK]


@pytest.mark.parametrize(("parallel", "turns"), [(True, [[LIGHT, LOCK]]), (False, [[LIGHT], [LOCK]])])
def test_an_agents_loop_makes_each_call_once_and_ends(service, parallel, turns):
    messages = [user("secure the office")]
    for wanted in turns:
        whole = ask(service, messages, parallel_tool_calls=parallel, tool_choice="required")
        assert calls(whole) == wanted
        messages.append(message := whole.choices[0].message)
        messages += [{"role": "tool", "tool_call_id": c.id, "content": c.function.name} for c in message.tool_calls]
    last = ask(service, messages, parallel_tool_calls=parallel, tool_choice="required")
    assert (calls(last), content(last)) == ([], "light\nlock")
    assert not calls(ask(service, messages[:2], parallel_tool_calls=parallel))
    assert calls(ask(service, [*messages, user("lock the office")], parallel_tool_calls=parallel)) == [LOCK]


@pytest.mark.parametrize(
    ("said", "options", "withheld"),
    [
        ("light", {"tool_choice": named("light")}, None),
        ("light", {"tool_choice": allowed("light")}, None),
        ("light", {"tools": [{"type": "custom", "custom": {"name": "sql"}}, tool("light")]}, None),
        ("light", {"tools": [tool("light", properties={"on": {}}, additionalProperties=True)]}, None),
        ("light", {"tool_choice": "none"}, "not_offered"),
        ("light", {"tool_choice": named("lock")}, "not_offered"),
        ("light", {"tool_choice": allowed("lock")}, "not_offered"),
        ("light", {"tools": []}, "not_offered"),
        ("light", {"tools": [tool("lock")], "tool_choice": "required"}, "not_offered"),
        ("secure", {"tools": [tool("light")]}, "not_offered"),
        ("secure", {"tools": [tool("light"), tool("lock", properties={"room": {"enum": ["hall"]}})]}, "schema"),
        ("light", {"tools": [tool("light", required=["room", "on"])]}, "schema"),
        ("light", {"tools": [tool("light", properties={"on": {}}, required=[])]}, "schema"),
        ("light", {"tools": [named("light")]}, "schema"),
    ],
)
def test_it_heeds_the_tools_and_the_choice(service, said, options, withheld):
    whole = ask(service, f"{said} the office", **options)
    assert (calls(whole), whole.compgen["withheld"]) == ([] if withheld else [LIGHT], withheld)
    assert not withheld or content(whole).startswith("Sorry")


def test_a_strict_tool_gets_null_for_what_is_optional(service):
    for kind, wanted in ((["boolean", "null"], [("light", {"room": "office", "on": None})]), ("boolean", [])):
        strict = tool("light", True, properties={"room": {}, "on": {"type": kind}}, required=["room", "on"])
        assert calls(ask(service, "light the office", [strict])) == wanted


def test_a_schema_is_never_fetched(service):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        ours.setblocking(False)
        elsewhere = {"$ref": f"http://127.0.0.1:{ours.getsockname()[1]}/room"}
        with pytest.raises(openai.BadRequestError, match=r"\$ref"):
            ask(service, "light the office", [tool("light", properties={"room": elsewhere})])
        with pytest.raises(BlockingIOError):
            ours.accept()


def test_parse_gives_the_line_of_predict(service, hub):  # noqa: F811
    line = compgen("predict", hub, stdin="lock the office\n", format="jsonl", n_best=2, min_confidence=0)
    assert send(service, "/parse", {"sentence": "lock the office", "n_best": 2}) == (200, json.loads(line))
    assert [model.id for model in service.client.models.list()] == [service.client.models.retrieve("any").id] == ["run"]


def test_clients_at_once_get_their_own_answers(service):
    def called(room):
        return calls(ask(service, f"lock the {room}"))

    with ThreadPoolExecutor(8) as clients:
        assert list(clients.map(called, ROOMS)) == [[("lock", {"room": room})] for room in ROOMS]


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        (CHAT, "{office", 400, "not valid JSON"),
        (CHAT, b"\xff", 400, "not valid JSON"),
        pytest.param(CHAT, "[" * 100_000, 400, "not valid JSON", id="deep"),
        (CHAT, {"messages": "office"}, 400, "messages must be a list"),
        (CHAT, {"messages": []}, 400, "a user message"),
        (CHAT, {"messages": [user([{"type": "image_url"}])]}, 400, "text parts"),
        (CHAT, {"messages": [user("office " * 2000)]}, 400, "the limit is 1000"),
        (CHAT, {"messages": [user("office \ud800")]}, 400, "not UTF-8"),
        (CHAT, {"messages": [user("hi")], "n": 2}, 400, "n must be 1"),
        (CHAT, {"messages": [user("hi")], "functions": [{"name": "light"}]}, 400, "use tools"),
        (CHAT, {"messages": [user("hi")], "tools": TOOLS, "tool_choice": named("fan")}, 400, "not among the tools"),
        ("/parse", {}, 400, "sentence must be a string"),
        ("/parse", {"sentence": "office", "now": "soon"}, 400, "now must be a date"),
        ("/v1/embeddings", {}, 404, "POST /parse"),
        ("/v1/models", {}, 405, "GET /v1/models"),
    ],
)
def test_an_error_has_the_protocols_form(service, path, body, status, message):
    found, answer = send(service, path, body)
    assert found == status and message in answer["error"]["message"]
    assert openai.types.ErrorObject.model_validate(answer["error"]).type == "invalid_request_error"


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(["", "user", "tool", "function", "light", "text"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["type", "name", "role"]), inner),
    max_leaves=4,
)


@given(st.data(), ANY_JSON)
def test_no_value_in_any_place_makes_it_fail(service, data, value):
    call = {"function": {"name": "light", "arguments": '{"room": "office"}'}}
    later = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "on"}]
    request = {"messages": [user("secure the office"), *later], "tools": TOOLS, "parallel_tool_calls": False}
    request = json.loads(json.dumps(request | {"tool_choice": allowed("light", "lock")}))

    def places(holder):
        for key in range(len(holder)) if isinstance(holder, list) else holder if isinstance(holder, dict) else ():
            yield holder, key
            yield from places(holder[key])

    holder, key = data.draw(st.sampled_from(list(places(request))))
    holder[key] = value
    assert send(service, CHAT, request)[0] in (200, 400)


def test_a_request_may_be_as_large_as_the_limit_and_no_larger(service):
    body = json.dumps({"sentence": "hi"}).ljust(MAX_BODY).encode()
    assert send(service, "/parse", body)[0] == send(service, "/parse", iter([body]))[0] == 200
    assert send(service, "/parse", iter([body, b" "]))[1]["error"]["code"] == "request_too_large"
    assert send(service, "/parse", None, **{"Content-Length": str(MAX_BODY + 1)})[0] == 413


def test_without_a_key_a_web_page_cannot_ask(service):
    for headers, status in (
        ({"Host": "shop.example"}, 403),
        ({"Host": "127.0.0.1.shop.example:80"}, 403),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "[::1]:80", "Origin": "http://localhost:3000"}, 200),
    ):
        assert send(service, "/parse", {"sentence": "hi"}, **headers)[0] == status


def test_a_key_is_needed_once_it_is_set_and_an_unsure_answer_calls_nothing(hub):  # noqa: F811
    with serving(hub, {"COMPGEN_API_KEY": "sesame"}, min_confidence=1, no_action_reply="Wie bitte?") as service:
        with pytest.raises(openai.AuthenticationError):
            service.client.models.list()
        assert send(service, "/parse", {"sentence": "hi"}, Authorization="Bearer sésame")[0] == 401
        assert send(service, "/parse", {"sentence": "hi"}, Authorization="Bearer sesame", Host="hub.example")[0] == 200
        service.client = client_of(service.url, "sesame")
        whole = ask(service, "light the office", tool_choice="required")
        assert (calls(whole), content(whole), whole.compgen["withheld"]) == ([], "Wie bitte?", "unsure")
        assert "sesame" not in service.log()


def test_neither_a_failure_nor_a_library_logs_the_sentence(hub):  # noqa: F811
    with serving(hub, before=break_parsing) as service:
        status, answer = send(service, "/parse?office", {"sentence": "light the office"})
        assert (status, answer["error"]["type"]) == (500, "server_error")
        assert "KeyError while answering" in service.log() and "office" not in service.log()
        assert send(service, "/parse", {"sentence": "hi"})[0] == 200


def test_it_does_not_start_where_it_should_not(service, hub, monkeypatch):  # noqa: F811
    assert "set COMPGEN_API_KEY" in compgen("serve", hub, host="0.0.0.0", port=0, fails=True)
    assert "cannot listen on" in compgen("serve", hub, port=service.url.rpartition(":")[2], fails=True)
    assert "is not a finished run" in compgen("serve", hub.parent, port=0, fails=True)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    args = build_parser("serve").parse_args(["serve", str(hub), "--port", "0"])
    with pytest.raises(CompgenError, match=r"needs uvicorn; install fairseq-compgen with its extra \[serve\]"):
        args.main(args)


PLAY = ("play", {"song": "Blue"})


@pytest.mark.parametrize(
    ("notation", "target", "wanted"),
    [
        ("json", '{"intent": "play", "slots": {"song": "Blue"}}', [PLAY]),
        ("json", '{"calls": [{"name": "play", "arguments": {"song": "Blue"}}]}', [PLAY]),
        ("json", '{"song": "Blue"}', []),
        ("python", "play(song='Blue'); dim(by=[1.5], on=True)", [PLAY, ("dim", {"by": [1.5], "on": True})]),
        ("python", "[play('Blue')]", [PLAY]),
        ("python", "play('Blue', 2)", []),
        ("python", "play(song=first('Blue'))", []),
        ("python", "play(song='Blue').then(stop=True)", []),
        ("brackets", "[IN:PLAY play [SL:SONG Blue ] ]", [("IN:PLAY", {"SL:SONG": "Blue"})]),
        ("brackets", "[IN:PLAY play [SL:SONG [IN:FIND Blue ] ] ]", []),
        ("brackets", '(play (song "Blue"))', [PLAY]),
        ("brackets", '(play "Blue")', []),
        ("tags", "play O B-song", [PLAY]),
        ("tags", "play B-song B-song", [("play", {"song": ["play", "Blue"]})]),
        ("tags", "O B-song", []),
        ("calls", "play(song(blue))", []),
    ],
)
def test_only_calls_with_named_values_are_tool_calls(notation, target, wanted):
    pair, tools = Pair.as_written("play Blue", target), {"play": {"properties": {"song": {}}}}
    form = learn_notation(notation, [pair], Guide(tools)).forms([pair]).model
    assert tool_calls(form, pair) == wanted
