//! Supervectors, and the products that sequence kernels and NAP are made of.

mod codes;
mod product;
mod supervector;
mod tiles;

pub use codes::code_products;
pub use product::{gram, product};
pub use supervector::{subtract_group_means, supervector};
