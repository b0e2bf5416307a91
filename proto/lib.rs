//! The code for our `.proto` files. It is a crate of its own so that a package holds the files that it is built from.

tonic::include_proto!("leeway.cluster");
