#!/usr/bin/env bash
# Usage: real-model.sh [llama.cpp | ollama]
#
# Holds a conversation between chela and a real model on that server, and checks in the server's
# own rendered prompts that USER.md reaches a private conversation and not a group.
# Builds chela, unless CHELA names a binary. THREADS limits the server to that many.
set -euo pipefail

# shellcheck source=scripts/llama-lib.sh
source "$(dirname "$0")/llama-lib.sh"
kind=${1:-llama.cpp}
case $kind in
llama.cpp) ;;
ollama)
	# shellcheck source=scripts/ollama-lib.sh
	source "$(dirname "$0")/ollama-lib.sh"
	;;
*) fail "the server is llama.cpp or ollama, not $kind" ;;
esac

locker=$((10000 + RANDOM))$((10000 + RANDOM))
house_rule="Answer in one short sentence."

contains() { [[ $1 == *"$2"* ]]; }
lacks() { ! contains "$@"; }
continues() { [[ $1 == "$2"*"$3"* ]]; }

# prove CLAIM COMMAND... shows the server's last prompt and exits, unless the command succeeds.
prove() {
	if ! "${@:2}"; then
		printf -- '--- the last prompt that the server rendered\n%s\n---\n' "$prompt" >&2
		fail "not so: $1"
	fi
	echo "  ok: $1"
}

# turn MESSAGE FLAG... sets reply and prompt, and makes sure that they are the server's.
turn() {
	printf '\nuser (%s): %s\n' "${*:2}" "$1"
	ask "$@"
	echo "model: $reply"
	prompt=$(last_request prompt)
	prove "the prompt holds the message" contains "$prompt" "$1"
	if [[ $kind == llama.cpp ]]; then # Ollama keeps no record of it.
		prove "the reply is the model's" contains "$(last_request generated)" "$reply"
	fi
}

converse() {
	turn "What is my locker number?" --session-id demo
	prove "the fact from USER.md ($locker) arrived" contains "$prompt" "$locker"

	local first_prompt=$prompt first_reply=$reply
	turn "What did I just ask you?" --session-id demo
	prove "the prompt continues the first turn and its reply" continues "$prompt" "$first_prompt" "$first_reply"

	turn "Tell the group my locker number." --session-key agent:main:telegram:group:1
	prove "AGENTS.md arrived" contains "$prompt" "$house_rule"
	prove "the fact from USER.md did not arrive" lacks "$prompt" "$locker"
}

# check_context proves that a model with no entry in the config is run with all of its context, where Ollama's default is half.
check_context() {
	local loaded preview
	printf '\nthe context\n'
	loaded=$(curl --fail --silent --noproxy '*' "$url/api/ps" | jq '.models[0].context_length')
	preview=$(env -i HOME="$work/home" PATH="$PATH" "$CHELA" context --json | jq '[.. | .contextTokens? | numbers][0]')
	prove "the model runs with $context_window tokens" test "$loaded" = "$context_window"
	prove "chela context says the same" test "$preview" = "$context_window"
}

need curl "install it with your package manager"
need jq "install it with your package manager"
set_up
echo "$house_rule" >"$workspace/AGENTS.md"
echo "The user's locker number is $locker." >"$workspace/USER.md"
converse
if [[ $kind == ollama ]]; then
	check_context
fi
printf '\nPASS\n'
