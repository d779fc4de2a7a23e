//! Bindings of `network`, `nuisance` and `clustering` in `voxtrace_core`.

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod models {
    use numpy::{
        IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2,
    };
    use pyo3::prelude::*;
    use voxtrace_core::network::{self, Activation};
    use voxtrace_core::{clustering, matrices, nuisance};

    use crate::convert::{
        InputError, from_indices, indices, run, slice, to_python, view, view_mut,
    };

    #[derive(FromPyObject)]
    struct Network<'py> {
        weights: Vec<PyReadonlyArray2<'py, f32>>,
        biases: Vec<PyReadonlyArray1<'py, f32>>,
        activation: String,
    }

    impl Network<'_> {
        fn borrowed(&self) -> PyResult<network::Network<'_>> {
            let activation = match self.activation.as_str() {
                "relu" => Activation::Relu,
                "sigmoid" => Activation::Sigmoid,
                "tanh" => Activation::Tanh,
                other => return Err(InputError::new_err(format!("no activation {other:?}"))),
            };
            let pairs = self.weights.iter().zip(&self.biases);
            let layers = pairs.map(|(weights, biases)| Ok((view(weights)?, slice(biases)?)));
            Ok(network::Network { layers: layers.collect::<PyResult<_>>()?, activation })
        }
    }

    #[derive(FromPyObject)]
    struct Track<'py> {
        vectors: PyReadonlyArray2<'py, f32>,
        seconds: PyReadonlyArray1<'py, f64>,
    }

    #[pyfunction]
    fn outputs<'py>(
        network: Network,
        rows: PyReadonlyArray2<'py, f32>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, network, rows) = (rows.py(), network.borrowed()?, view(&rows)?);
        Ok(run(py, || network.outputs(rows))?.into_pyarray(py))
    }

    #[pyfunction]
    fn layer_outputs<'py>(
        network: Network,
        rows: PyReadonlyArray2<'py, f32>,
    ) -> PyResult<Vec<Bound<'py, PyArray2<f32>>>> {
        let (py, network, rows) = (rows.py(), network.borrowed()?, view(&rows)?);
        let layers = run(py, || network.layer_outputs(rows))?;
        Ok(layers.into_iter().map(|layer| layer.into_pyarray(py)).collect())
    }

    #[pyfunction]
    fn in_turns<'py>(
        networks: Vec<Network>,
        rows: PyReadonlyArray2<'py, f32>,
        stride: usize,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let networks = networks.iter().map(Network::borrowed).collect::<PyResult<Vec<_>>>()?;
        let (py, rows) = (rows.py(), view(&rows)?);
        Ok(run(py, || network::in_turns(&networks, rows, stride))?.into_pyarray(py))
    }

    #[pyfunction]
    fn window_sums<'py>(
        rows: PyReadonlyArray2<'py, f32>,
        edges: PyReadonlyArray1<isize>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, rows, edges) = (rows.py(), view(&rows)?, indices(&edges)?);
        let windows: Vec<_> = edges.chunks_exact(2).map(|pair| pair[0]..pair[1]).collect();
        Ok(run(py, || matrices::window_sums(rows, &windows))?.into_pyarray(py))
    }

    #[pyfunction]
    fn remove_nuisance<'py>(
        mut rows: PyReadwriteArray2<f32>,
        codes: PyReadonlyArray2<'py, i8>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let (py, rows, codes) = (codes.py(), view_mut(&mut rows)?, view(&codes)?);
        Ok(run(py, || nuisance::remove(rows, codes))?.into_pyarray(py))
    }

    #[pyfunction]
    fn first_cuts<'py>(
        vectors: PyReadonlyArray2<'py, f32>,
    ) -> PyResult<Vec<Bound<'py, PyArray1<isize>>>> {
        let (py, vectors) = (vectors.py(), view(&vectors)?);
        let cuts = run(py, || clustering::first_cuts(vectors))?.into_iter();
        Ok(cuts.map(|cut| PyArray1::from_iter(py, cut.into_iter().map(isize::from))).collect())
    }

    #[pyfunction]
    fn refined<'py>(
        vectors: PyReadonlyArray2<'py, f32>,
        weights: PyReadonlyArray1<f64>,
        changes: PyReadonlyArray1<f64>,
        voice_variances: PyReadonlyArray1<f32>,
        labels: PyReadonlyArray1<isize>,
    ) -> PyResult<Bound<'py, PyArray1<isize>>> {
        let (py, vectors, labels) = (vectors.py(), view(&vectors)?, indices(&labels)?);
        let (windows, variances) = ((slice(&weights)?, slice(&changes)?), slice(&voice_variances)?);
        Ok(from_indices(py, run(py, || clustering::refined(vectors, windows, variances, labels))?))
    }

    #[pyfunction]
    fn separation(first: Track, second: Track) -> PyResult<[f64; 3]> {
        let first = (view(&first.vectors)?, slice(&first.seconds)?);
        let second = (view(&second.vectors)?, slice(&second.seconds)?);
        clustering::separation([first, second]).map_err(to_python)
    }
}
