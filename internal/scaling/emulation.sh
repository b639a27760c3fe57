# Builds the emulation, prints a line, and takes it down when standard input closes.
# Arguments: NAME HOSTS SUBNET LINK CGROUP_VERSION OWN_CGROUP QUOTA_US PERIOD_US
name=$1 hosts=$2 subnet=$3 link=$4 version=$5 own=$6 quota=$7 period=$8
hub=$name-hub
enabled_cpu=

remove_namespace() {
	[ -e "/run/netns/$1" ] || return 0
	while pids=$(ip netns pids "$1") && [ -n "$pids" ]; do
		kill -KILL $pids 2>/dev/null
		sleep 0.1
	done
	ip netns delete "$1"
}

# A cgroup stays busy until its last process has finished dying.
remove_cgroup() {
	for _ in $(seq 100); do
		[ -d "$1" ] || return 0
		rmdir "$1" 2>/dev/null || sleep 0.1
	done
	rmdir "$1"
}

take_down() {
	status=$?
	set +e
	remove_namespace "$hub" || status=1
	for i in $(seq "$hosts"); do
		remove_namespace "$name-$i" || status=1
		remove_cgroup "$own/$name-$i" || status=1
	done
	[ -z "$enabled_cpu" ] || echo -cpu >"$own/cgroup.subtree_control"
	exit "$status"
}

add_cgroup() {
	mkdir "$1"
	if [ "$version" = 1 ]; then
		echo "$period" >"$1/cpu.cfs_period_us"
		echo "$quota" >"$1/cpu.cfs_quota_us"
	else
		# Only a threaded cgroup may sit beneath one that has processes.
		echo threaded >"$1/cgroup.type"
		echo "$quota $period" >"$1/cpu.max"
	fi
}

# The burst holds a whole 64 KiB segment, which would otherwise be cut up at the host's expense.
shape() {
	tc -n "$1" qdisc add dev "$2" root tbf rate "$link" burst 128kb latency 100ms
}

add_host() {
	host=$name-$1 port=host$1
	add_cgroup "$own/$host"
	ip netns add "$host"
	ip -n "$hub" link add "$port" type veth peer name eth0 netns "$host"
	ip -n "$hub" link set "$port" master switch up
	ip -n "$host" address add "$subnet.$1/24" dev eth0
	ip -n "$host" link set eth0 up
	ip -n "$host" link set lo up
	shape "$host" eth0
	shape "$hub" "$port"
}

# A core that has gone idle wakes slowly, which would slow the small counts most and so flatter
# the speed-up. These loops run only when nothing else would, and go with the hub.
keep_cores_awake() {
	chrt --idle 0 true
	for _ in $(seq "$(nproc)"); do
		nsenter --net="/run/netns/$hub" chrt --idle 0 sh -c 'while kill -0 "$0"; do :; done' $$ >/dev/null 2>&1 &
	done
}

trap '' HUP INT PIPE TERM
trap take_down EXIT
set -e

if [ "$version" = 2 ] && ! grep -qw cpu "$own/cgroup.subtree_control"; then
	echo +cpu >"$own/cgroup.subtree_control"
	enabled_cpu=yes
fi
ip netns add "$hub"
ip -n "$hub" link set lo up
ip -n "$hub" link add switch type bridge
ip -n "$hub" address add "$subnet.254/24" dev switch
ip -n "$hub" link set switch up
for i in $(seq "$hosts"); do
	add_host "$i"
done
keep_cores_awake
echo ready
cat >/dev/null
