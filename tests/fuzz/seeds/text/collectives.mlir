module @collectives attributes {mhlo.num_partitions = 2 : i32, mhlo.num_replicas = 3 : i32} {
  func.func @main(%x: tensor<6x2xf32>, %z: tensor<9000xcomplex<f32>>) -> (tensor<6x4xf32>, tensor<9000xcomplex<f32>>, tensor<2x2xf32>, tensor<3x4xf32>, tensor<6x2xf32>, tensor<ui32>) {
    %0 = "stablehlo.all_gather"(%x) {all_gather_dim = 1 : i64, channel_handle = #stablehlo.channel_handle<handle = 1, type = 0>, replica_groups = dense<[[0, 5], [2, 1], [3, 4]]> : tensor<3x2xi64>, use_global_device_ids} : (tensor<6x2xf32>) -> tensor<6x4xf32>
    %1 = "stablehlo.all_reduce"(%z) ({
    ^bb0(%a: tensor<complex<f32>>, %b: tensor<complex<f32>>):
      %c = stablehlo.multiply %a, %b : tensor<complex<f32>>
      stablehlo.return %c : tensor<complex<f32>>
    }) {replica_groups = dense<[[0, 2], [1, -1]]> : tensor<2x2xi64>} : (tensor<9000xcomplex<f32>>) -> tensor<9000xcomplex<f32>>
    %2 = "stablehlo.reduce_scatter"(%x) ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>):
      stablehlo.return %b : tensor<f32>
    }) {replica_groups = dense<[[2, 0, 1]]> : tensor<1x3xi64>, scatter_dimension = 0 : i64} : (tensor<6x2xf32>) -> tensor<2x2xf32>
    %3 = "stablehlo.all_to_all"(%x) {channel_handle = #stablehlo.channel_handle<handle = 2, type = 0>, concat_dimension = 1 : i64, replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>, split_count = 2 : i64, split_dimension = 0 : i64} : (tensor<6x2xf32>) -> tensor<3x4xf32>
    %4 = "stablehlo.collective_permute"(%x) {source_target_pairs = dense<[[0, 1], [2, 2]]> : tensor<2x2xi64>} : (tensor<6x2xf32>) -> tensor<6x2xf32>
    %5 = "stablehlo.collective_broadcast"(%4) {replica_groups = dense<[[2, 1]]> : tensor<1x2xi64>} : (tensor<6x2xf32>) -> tensor<6x2xf32>
    %6 = "stablehlo.cross-replica-sum"(%5) {replica_groups = dense<[[0, 1, 2]]> : tensor<1x3xi64>} : (tensor<6x2xf32>) -> tensor<6x2xf32>
    %7 = stablehlo.replica_id : tensor<ui32>
    %8 = stablehlo.partition_id : tensor<ui32>
    %9 = stablehlo.add %7, %8 : tensor<ui32>
    return %0, %1, %2, %3, %6, %9 : tensor<6x4xf32>, tensor<9000xcomplex<f32>>, tensor<2x2xf32>, tensor<3x4xf32>, tensor<6x2xf32>, tensor<ui32>
  }
}
