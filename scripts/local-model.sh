#!/usr/bin/env bash
# Prints the path of a small instruction model in GGUF, for llama.cpp; or with "whisper", that of a speech model for whisper.cpp.
# The first run downloads it from huggingface.co (270 or 150 MB) and converts it, which needs Python 3.11 or later.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/chela
if [[ ${1:-} == whisper ]]; then
	repo=openai/whisper-tiny converter=make-whisper.py model=$cache/ggml-tiny.bin
else
	repo=HuggingFaceTB/SmolLM2-135M-Instruct converter=make-gguf.py model=$cache/${repo#*/}.gguf
fi

if [[ ! -f $model ]]; then
	echo "Preparing $model" >&2
	mkdir -p "$cache"
	# Work beside the result and rename it, so that an interrupted run leaves no half of a model.
	work=$(mktemp -d "$cache/convert.XXXXXX")
	trap 'rm -rf "$work"' EXIT
	{
		python3 -m venv "$work/venv"
		"$work/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile --only-binary :all: \
			gguf==0.19.0 huggingface_hub==2.9.0 ml_dtypes==0.7.0 safetensors==0.8.0
		"$work/venv/bin/python" "$(dirname "$0")/$converter" "$repo" "$work/model"
	} >&2
	mv "$work/model" "$model"
fi
echo "$model"
