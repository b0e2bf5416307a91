fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=leeway/cluster.proto");
    Ok(tonic_prost_build::compile_fds(protox::compile(["leeway/cluster.proto"], ["."])?)?)
}
