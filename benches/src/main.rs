use clap::Parser;

fn main() -> anyhow::Result<()> {
    scoria_bench::run(&scoria_bench::Options::parse())
}
