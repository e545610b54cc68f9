#!/usr/bin/env bash
# Gives chela a spoken voice note, and checks that a real Whisper's transcript reaches the model: first from whisper.cpp's
# program, then from its server. The model is the real one of real-model.sh. Builds chela, unless CHELA names a binary.
set -euo pipefail

# shellcheck source=scripts/llama-lib.sh
source "$(dirname "$0")/llama-lib.sh"

# hear SESSION sends the note, and fails unless the stored conversation has its words.
hear() {
	local transcript
	ask "Listen." --session-id "$1" --file "$work/note.ogg"
	transcript=$(env -i HOME="$work/home" "$CHELA" sessions export "agent:main:explicit:$1" | grep -o 'Machine transcript[^"\\]*' || true)
	echo "$1: $transcript"
	grep -qi 'remind me to water' <<<"$transcript" || fail "the words did not arrive"
}

for program in whisper-cli whisper-server; do
	need $program "install whisper.cpp: 'brew install whisper-cpp' or 'conda install -c conda-forge whisper.cpp'"
done
for program in espeak-ng ffmpeg jq curl; do
	need $program "install it with your package manager"
done
whisper_model=$("$root/scripts/local-model.sh" whisper)
set_up
espeak-ng -v en-us -s 150 --stdout "Remind me to water the plants tomorrow morning." |
	ffmpeg -loglevel error -i - -c:a libopus "$work/note.ogg"

mkdir -p "$work/home/.chela/models"
ln -s "$whisper_model" "$work/home/.chela/models/ggml-tiny.bin"
hear program

rm -r "$work/home/.chela/models"
port=$((20000 + RANDOM % 10000))
(cd "$work" && exec whisper-server --model "$whisper_model" --host 127.0.0.1 --port $port --convert \
	--inference-path /v1/audio/transcriptions >whisper.log 2>&1) &
whisper=$!
trap 'kill $whisper; clean_up' EXIT
curl --silent --noproxy '*' --retry 60 --retry-delay 1 --retry-connrefused --output /dev/null "http://127.0.0.1:$port/"
config=$work/home/.openclaw/openclaw.json
jq ".tools.media.audio.models = [{provider: \"local-whisper\", baseUrl: \"http://127.0.0.1:$port/v1\"}]" "$config" >"$config.new"
mv "$config.new" "$config"
hear server
printf '\nPASS\n'
