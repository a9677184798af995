#!/bin/sh
# SPDX-License-Identifier: MIT
# The installed library finds the module of tessera-mpi, and names that package while it is missing.
#
# usage: mpi.sh CACHE RELEASE
# shellcheck disable=SC2154 # root.sh sets $root
set -eu
# shellcheck source=/dev/null
. "$(dirname "$0")/root.sh"
# shellcheck source=/dev/null
. "$(dirname "$0")/tap.sh"

# Open MPI insists on an agent for other hosts, though it has none to reach.
run_twice() {
	inside env OMPI_MCA_plm_rsh_agent=false PRTE_MCA_plm_ssh_agent=false \
		timeout 300 mpirun --allow-run-as-root --oversubscribe --mca pml ob1 --mca btl self,vader -n 2 \
		tessera run /tmp/replica.mlir --device embedded --out /tmp/out
}

two_processes_work_together() {
	run_twice
	[ "$(tail -c 8 "$root/tmp/out/result0.npy" | od -An -tu4 | xargs)" = '0 1' ]
}

names_the_package() {
	inside dpkg --remove tessera-mpi
	said=$(fails run_twice 2>&1)
	echo "$said" | grep 'install the package tessera-mpi'
}

new_root "$2"
cp /etc/hosts "$root/etc/"
cat >"$root/tmp/replica.mlir" <<'END'
func.func @main() -> tensor<ui32> {
  %0 = stablehlo.replica_id : tensor<ui32>
  return %0 : tensor<ui32>
}
END
# shellcheck disable=SC2046 # one word for each package
apt_inside install openmpi-bin $(cd "$root" && printf '/%s\n' debs/libtessera0_* debs/tessera-tools_* debs/tessera-mpi_*)

check 'two processes under mpirun work together' two_processes_work_together
check 'without tessera-mpi, the error names it' names_the_package
plan
