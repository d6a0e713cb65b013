#!/usr/bin/env bash
# Times the command beside mawk on a semi-join: 5 million rows of four fields
# against a million keys, with half of the rows kept. Needs 1.2 GB in $TMPDIR.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go build -o "$work/winnow" ./cmd/winnow
cd "$work"

mawk 'function user(i) { return sprintf("u%06x%06x", i * 7919 % 16777213, i) }
BEGIN {
	srand(1)
	for (i = 0; i < 1e6; i++) print user(i) > "keys"
	print "time,user,path,bytes" > "plain.csv"
	print "time,user,path,bytes" > "quoted.csv"
	for (i = 0; i < 5e6; i++) {
		t = 1700000000 + i; u = user(int(rand() * 2e6)); p = "/item/" int(rand() * 1e5); b = int(rand() * 5e4)
		print u > "lines"
		printf "%d %s %s %d\n", t, u, p, b > "fields"
		printf "%d,%s,%s,%d\n", t, u, p, b > "plain.csv"
		printf "%d,\"%s\",\"%s\",%d\n", t, u, p, b > "quoted.csv"
		printf "{\"time\":%d,\"user\":{\"id\":\"%s\"},\"path\":\"%s\",\"bytes\":%d}\n", t, u, p, b > "rows.json"
	}
}'
./winnow build --quiet -o filter keys

# best COMMAND... prints the least wall time of three runs, in seconds.
best() {
	local TIMEFORMAT=%R
	for _ in 1 2 3; do { time "$@" >/dev/null; } 2>&1; done | sort -n | sed -n 1p
}

rival=$(best mawk 'NR == FNR { keys[$0]; next } $2 in keys' keys fields)
printf '%-36s %6.3f s\n' mawk "$rival"
for arguments in lines '-f 2 fields' '--csv -f user plain.csv' '--csv -f user quoted.csv' '--json user.id rows.json'; do
	seconds=$(best ./winnow query filter $arguments)
	printf '%-36s %6.3f s %6.1f times as fast\n' "query $arguments" "$seconds" "$(mawk "BEGIN { print $rival / $seconds }")"
done
