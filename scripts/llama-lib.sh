# shellcheck shell=bash
# Sourced by the scripts that run chela against a real model on llama.cpp's server.
# set_up builds chela, unless CHELA names a binary. ollama-lib.sh replaces the functions that know the server.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
model_id=smollm2
context_window=8192

fail() {
	echo "FAIL: $*" >&2
	exit 1
}

need() {
	command -v "$1" >/dev/null || fail "$1 is not on PATH; $2"
}

clean_up() {
	if [[ -n $server ]]; then
		stop_server 2>/dev/null || true
	fi
	rm -rf "$work"
}

stop_server() {
	# Not TERM: llama-server then hangs for as long as a request is open.
	kill -KILL "$server" && wait "$server"
}

# start_server MODEL sets server (its pid) and url. Port 0 has the system pick a free port, and
# LLAMA_SERVER_SLOTS_DEBUG makes /slots show the last prompt and what was generated from it.
start_server() {
	: >"$log"
	LLAMA_SERVER_SLOTS_DEBUG=1 llama-server --model "$1" --host 127.0.0.1 --port 0 \
		--ctx-size "$context_window" --threads "${THREADS:--1}" --parallel 1 --jinja --slots >>"$log" 2>&1 &
	server=$!
	local deadline=$((SECONDS + 120))
	until url=$(grep -o 'server is listening on http://[0-9.:]*' "$log"); do
		if ! kill -0 "$server" 2>/dev/null || ((SECONDS > deadline)); then
			tail -n 20 "$log" >&2
			fail "llama-server did not start"
		fi
		sleep 0.2
	done
	url=${url##* }
}

write_config() {
	cat >"$workspace/../openclaw.json" <<-EOF
		{
		  "models": {"providers": {"local": {
		    "baseUrl": "$url/v1",
		    "api": "openai-completions",
		    "models": [{"id": "$model_id", "contextWindow": $context_window, "maxTokens": 64}]
		  }}},
		  "agents": {"defaults": {
		    "model": {"primary": "local/$model_id"},
		    "models": {"local/$model_id": {"params": {"temperature": 0}}}
		  }}
		}
	EOF
}

need_server() {
	need llama-server "install llama.cpp: 'brew install llama.cpp' or 'conda install -c conda-forge llama.cpp'"
}

# set_up starts the server and makes a scratch home that uses it, both until the script exits.
# It sets url, log (the server's) and workspace (an empty folder).
set_up() {
	need_server
	work=$(mktemp -d)
	log=$work/server.log
	workspace=$work/home/.openclaw/workspace
	server=
	trap clean_up EXIT

	if [[ -z ${CHELA:-} ]]; then
		CHELA=$work/chela
		go build -C "$root" -o "$CHELA" ./cmd/chela
	fi
	local model
	model=$("$root/scripts/local-model.sh")
	start_server "$model"
	mkdir -p "$workspace"
	write_config
}

# last_request FIELD prints the "prompt" that the server last rendered, or what it "generated" from it.
last_request() {
	curl --fail --silent --show-error --noproxy '*' --max-time 30 "$url/slots" |
		jq --exit-status --raw-output ".[0].$1" || fail "the server's /slots shows no $1"
}

request_count() {
	grep -c 'processing task' "$log" || true
}

# ask MESSAGE FLAG... runs one turn and sets reply. It fails unless that took one request, so the
# server's last record is this turn's. The emptied environment keeps the caller's state and keys out.
ask() {
	local before requests
	before=$(request_count)
	reply=$(env -i HOME="$work/home" PATH="$PATH" "$CHELA" agent --local "${@:2}" --message "$1") ||
		fail "chela exited with status $?"
	[[ -n $reply ]] || fail "chela printed no reply"
	requests=$(($(request_count) - before))
	((requests == 1)) || fail "the server got $requests requests, not one"
}
