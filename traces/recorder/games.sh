#!/usr/bin/env bash
# Records frames of three game renderers, replays them, and prints how close they come to the
# driver's pictures. It fails if anything is left out, or if a frame is under 35 dB.
#
# Usage: games.sh FOLDER [WIDTH HEIGHT]
# It needs fragsim on the PATH and Debian's openarena, supertuxkart, xvfb and jq. The recordings
# hold the games' assets, and so carry their licences.
set -euo pipefail
folder=$(realpath -m "${1:?usage: games.sh FOLDER [WIDTH HEIGHT]}")
width=${2:-640} height=${3:-480}
mkdir -p "$folder"

# The games keep their settings apart from the user's.
settings=$(mktemp -d)
trap 'rm -rf "$settings"' EXIT
export HOME=$settings PATH=$PATH:/usr/games SDL_AUDIODRIVER=dummy ALSOFT_DRIVERS=null
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME WAYLAND_DISPLAY

status=0
check() {
    local recording=$folder/$1.ftrace log=$folder/$1.log
    xvfb-run --auto-servernum --server-args "-screen 0 ${width}x${height}x24" \
        fragsim record --out "$recording" "${@:2}" >"$log" 2>&1 || { tail "$log" >&2; exit 1; }
    fragsim run "$recording" --json | jq --raw-output --arg name "$1" '
        [.frames[].against_reference.psnr_decibels // infinite] as $psnr
        | "\($name): \($psnr | map(. * 10 | round / 10) | join(", ")) dB",
          if ($psnr | min) < 35 then "under 35 dB\n" | halt_error(1) else empty end' || status=1
}

for renderer in opengl1 opengl2; do
    check "openarena-$renderer" --frames 100..103 --gl -- openarena \
        +set net_enabled 0 +set cl_motd 0 +set s_initsound 0 +set com_introplayed 1 \
        +set com_abnormalExit 0 +set com_hunkMegs 256 +set r_fullscreen 0 +set r_mode -1 \
        +set r_customwidth "$width" +set r_customheight "$height" +set cl_renderer "$renderer" \
        +set timedemo 1 +set nextdemo quit +demo demo088-test1
done
check supertuxkart --frames 60..63 -- supertuxkart --render-driver=vulkan --windowed \
    --screensize="${width}x${height}" --no-sound --no-start-screen --track=lighthouse \
    --numkarts=4 --seed=1 --xmas=2 --profile-time=60
exit "$status"
