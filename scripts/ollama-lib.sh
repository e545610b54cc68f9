# shellcheck shell=bash disable=SC2154 # llama-lib.sh sets the variables.
# Sourced after llama-lib.sh, to run the same model on an Ollama with a port and a models folder of its own.

need_server() {
	need ollama "install Ollama: 'brew install ollama' or 'conda install -c conda-forge ollama'"
}

stop_server() {
	# Not KILL: the process that runs the model would be left behind.
	kill -TERM "$server" && wait "$server"
}

# start_server MODEL sets server (its pid) and url, and imports the model. OLLAMA_DEBUG=2 puts each rendered prompt in the log.
start_server() {
	: >"$log"
	HOME=$work OLLAMA_HOST=127.0.0.1:0 OLLAMA_MODELS=$work/models OLLAMA_NO_CLOUD=1 OLLAMA_DEBUG=2 OLLAMA_CONTEXT_LENGTH=4096 \
		ollama serve >>"$log" 2>&1 &
	server=$!
	local deadline=$((SECONDS + 120))
	until url=$(grep -o 'Listening on [0-9.:]*' "$log"); do
		if ! kill -0 "$server" 2>/dev/null || ((SECONDS > deadline)); then
			tail -n 20 "$log" >&2
			fail "ollama did not start"
		fi
		sleep 0.2
	done
	url=http://${url##* }

	# Ollama takes a model to call tools if its template has a place for them.
	cat >"$work/Modelfile" <<-EOF
		FROM $1
		TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
		{{ .Content }}{{ if and (eq .Role "system") \$.Tools }}
		{{ range \$.Tools }}{{ . }}
		{{ end }}{{ end }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
		{{ end }}<|im_start|>assistant
		"""
	EOF
	HOME=$work OLLAMA_HOST=$url ollama create "$model_id" --file "$work/Modelfile" >"$work/create.log" 2>&1 ||
		fail "ollama did not import the model: $(tail -n 1 "$work/create.log")"
}

# write_config gives the model no entry, so that chela has to ask the server about it.
write_config() {
	cat >"$workspace/../openclaw.json" <<-EOF
		{
		  "models": {"providers": {"ollama": {"baseUrl": "$url"}}},
		  "agents": {"defaults": {
		    "model": {"primary": "ollama/$model_id"},
		    "params": {"temperature": 0, "maxTokens": 64, "num_thread": ${THREADS:-0}}
		  }}
		}
	EOF
}

# last_request prints the prompt that the server last rendered. The log has it as a quoted string.
last_request() {
	sed -n 's/.*msg="completion request" prompt=//p' "$log" | tail -n 1 | jq --exit-status --raw-output . ||
		fail "the server's log shows no prompt"
}

request_count() {
	grep -c 'POST *"/api/chat"' "$log" || true
}
