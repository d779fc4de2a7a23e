//! Supervectors, and the products that sequence kernels and NAP are made of.

mod blas;
mod codes;
mod product;
mod supervector;

pub use blas::{Write, gemm};
pub use codes::code_products;
pub use product::{gram, product};
pub use supervector::{subtract_group_means, supervector};
