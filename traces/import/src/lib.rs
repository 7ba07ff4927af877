//! Scene files, meshes, images and shader source as fragsim traces.
