#!/run/tessera-vm/busybox sh
# SPDX-License-Identifier: MIT
# The guest's first process: mount the host's files, load the driver, run the job and report.
#
# It uses only what is in the guest's memory, because 9p does not survive a suspend.
# shellcheck shell=dash

home=/run/tessera-vm
directory='' temporary='' modules='' driver_options='' cards='' terminal='' coverage=''
# shellcheck source=/dev/null
. $home/job

PATH=$home/bin

give_up() {
	echo "<2>tessera-vm: cannot $*" >/dev/kmsg
	poweroff -f -n
}

mount_kernel_file_systems() {
	mount -t proc proc "$1/proc" &&
		mount -t sysfs sysfs "$1/sys" &&
		mount -t devtmpfs devtmpfs "$1/dev"
}

# Writes to the folder succeed, and stay in the guest's memory.
overlay() {
	[ -d "/host$1" ] || return 0
	mkdir -p "/host/run/overlay/$2/lower" "/host/run/overlay/$2/work" &&
		mkdir -m 1777 "/host/run/overlay/$2/upper" &&
		cd "/host/run/overlay/$2" &&
		mount --bind "/host$1" lower &&
		mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay "/host$1"
}

share() {
	mkdir -p "$2" && mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"
}

mount_host() {
	if [ "$directory" = / ]; then
		share cwd /host cache=mmap
	else
		share root /host ro,cache=loose
	fi &&
		mount_kernel_file_systems /host &&
		mkdir /host/dev/pts /host/dev/shm &&
		mount -t devpts devpts /host/dev/pts &&
		mount -t tmpfs tmpfs /host/dev/shm &&
		mount -t tmpfs -o mode=755 tmpfs /host/run &&
		mount -t debugfs debugfs /host/sys/kernel/debug &&
		mount -t tracefs tracefs /host/sys/kernel/tracing &&
		mount -t cgroup2 cgroup2 /host/sys/fs/cgroup &&
		overlay /tmp tmp &&
		overlay /var/tmp var-tmp &&
		case $temporary in
		/tmp | /tmp/* | /var/tmp | /var/tmp/*) ;;
		/run/* | /dev/shm/*) mkdir -p "/host$temporary" ;;
		*) overlay "$temporary" tmpdir ;;
		esac &&
		if [ "$directory" != / ]; then share cwd "/host$directory" cache=mmap; fi
}

boot() {
	$home/busybox mkdir $home/bin
	$home/busybox --install -s $home/bin
	mount_kernel_file_systems ''
	for module in $modules; do
		insmod "/modules/$module.ko" || give_up "load the module $module"
	done
	mount_host || give_up "mount the host's files"
	cp -R /init $home /host/run/ && mv /host/run/init /host$home/ && cd / &&
		exec switch_root /host $home/init
	give_up "enter the host's files"
}

# The host announces its ports a moment after the kernel has found their bus.
link_ports() {
	until [ "$(cat /sys/class/virtio-ports/*/name 2>/dev/null | wc -l)" -ge $((4 + cards)) ]; do
		usleep 10000
	done
	for port in /sys/class/virtio-ports/*; do
		read -r name <"$port/name"
		ln -s "${port##*/}" "/dev/$name"
	done
	if [ -n "$terminal" ]; then
		ln -sf hvc0 /dev/tessera-stdout
	fi
}

load_driver() {
	[ -e $home/tessera.ko ] || return 0
	# shellcheck disable=SC2086 # one word for each option
	insmod $home/tessera.ko $driver_options || give_up "load tessera.ko"
	if [ "$cards" -gt 0 ] && [ ! -e "/dev/accel/accel$((cards - 1))" ]; then
		echo "tessera-vm: the driver did not take every card:" >&5
		dmesg | grep tessera >&5
	fi
}

# A port can be opened only once, so the command gets pipes, which /dev/stdout can open again.
connect_streams() {
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	mkfifo $home/stdin $home/stdout $home/stderr

	exec 3>/dev/tessera-report 4<>/dev/tessera-stdout 5>/dev/tessera-stderr
	cat /dev/tessera-stdin >$home/stdin &
	cat $home/stderr >&5 &
	relays=$!
	if [ -n "$terminal" ]; then
		# shellcheck disable=SC2086 # words for stty
		stty -opost $terminal <&4
		output=/dev/tessera-stdout
	else
		output=$home/stdout
		cat $output >&4 &
		relays="$relays $!"
	fi
}

# What the command left running would keep its pipes, and so the guest, open for ever.
end_stragglers() {
	kill -STOP -1
	for process in /proc/[0-9]*; do
		case " 1 $relays " in
		*" ${process##*/} "*) kill -CONT "${process##*/}" ;;
		*) kill -KILL "${process##*/}" ;;
		esac
	done
	# shellcheck disable=SC2086 # one word for each process
	wait $relays
}

# Unloading shows what the driver leaks. Dead processes release the card a little later.
unload_driver() {
	for _ in $(seq 300); do
		if [ ! -e /sys/module/tessera ] || rmmod tessera 2>/dev/null; then
			return
		fi
		usleep 100000
	done
	echo "<2>BUG: tessera.ko is still in use after every process has ended" >/dev/kmsg
}

# kmemleak reports an object that is five seconds old and was unchanged between two scans.
report_leaks() {
	echo scan >/sys/kernel/debug/kmemleak || return
	sleep 5
	echo scan >/sys/kernel/debug/kmemleak
	sed 's/^/leak /' /sys/kernel/debug/kmemleak >&3
}

report_coverage() {
	find /sys/kernel/debug/gcov -name '*.gcda' | while read -r file; do
		echo "coverage ${file##*/} $(base64 -w 0 "$file")"
	done >&3
}

[ "$0" = /init ] && boot

ip link set lo up
hostname tessera-vm
link_ports
connect_streams
load_driver
cd "$directory" || give_up "enter $directory"

(exec setsid /usr/bin/env -i -- "$@" <$home/stdin >"$output" 2>$home/stderr 3>&- 4>&- 5>&-)
echo "status $?" >&3
cd $home || give_up "leave $directory"
end_stragglers 2>/dev/null
cat end-mark >&4
cat end-mark >&5

if [ -e /sys/kernel/debug/kmemleak ]; then
	unload_driver
	report_leaks 2>/dev/null
fi
[ -z "$coverage" ] || report_coverage
echo "tainted $(cat /proc/sys/kernel/tainted)" >&3
cat end-mark >&3

# The host ends the machine when it has read everything, the kernel's log included.
echo "<2>tessera-vm: done" >/dev/kmsg
exec sleep 1000d
