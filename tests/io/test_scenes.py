"""What animators' tools write: glTF and FBX."""

import base64
import json
import os
import subprocess
import sys

import DracoPy
import numpy as np
import pytest
import trimesh
from PIL import Image

from skelight import SkelightError, read
from skelight.io.gltf import Glb

CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 0.5]])
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
Z_UP_CENTIMETRES = {"rotation": [0.5**0.5, 0, 0, 0.5**0.5], "scale": [0.01] * 3}


def tetrahedron(positions=CORNERS, kind="<f4"):
    """A file with one node, and that node's primitive."""
    glb = Glb()
    primitive = {
        "attributes": {"POSITION": glb.add(positions, kind)},
        "indices": glb.add(FACES.ravel(), "<u4"),
    }
    glb.tree |= {
        "meshes": [{"primitives": [primitive]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    return glb, primitive


def loaded(folder, glb):
    (folder / "a.glb").write_bytes(bytes(glb))
    return read(folder / "a.glb")


def test_a_skin_places_its_mesh_and_the_node_does_not(tmp_path):
    glb, primitive = tetrahedron()
    weights = np.zeros((2, 4, 4))
    weights[0, :, 0], weights[1, :, 0] = [255, 255, 204, 0], [0, 0, 51, 255]
    for n in (0, 1):
        primitive["attributes"][f"JOINTS_{n}"] = glb.add(np.full((4, 4), n), "u1")
        primitive["attributes"][f"WEIGHTS_{n}"] = glb.add(weights[n], "u1")
        glb.tree["accessors"][-1]["normalized"] = True
    bind = np.array([[0.01, 0, 0, 0], [0, 0, -0.01, 0], [0, 0.01, 0, 0], [0, 0, 0, 1]])
    inverse_binds = glb.add(np.array([np.linalg.inv(bind).T] * 2))
    glb.tree["skins"] = [{"joints": [2, 3], "inverseBindMatrices": inverse_binds}]
    glb.tree["nodes"] = [
        Z_UP_CENTIMETRES | {"children": [1, 2]},
        {"mesh": 0, "skin": 0},
        {"children": [3]},
        {"translation": [100, 0, 0]},  # a metre from where it was bound
    ]
    cloud = loaded(tmp_path, glb)
    np.testing.assert_allclose(
        cloud.points, CORNERS + np.outer([0, 0, 0.2, 1], [1, 0, 0]), atol=1e-6
    )
    np.testing.assert_allclose(cloud.scene.to_mesh().vertices, cloud.points)
    assert (cloud.up, cloud.unit) == ("y", "m")


@pytest.mark.parametrize(("kind", "normalized"), [("<i2", True), ("u1", True), ("<u2", False)])
def test_quantized_positions(tmp_path, kind, normalized):
    most = np.iinfo(kind).max
    glb, _ = tetrahedron(CORNERS * most, kind)
    glb.tree["accessors"][0]["normalized"] = normalized
    glb.tree["nodes"][0]["scale"] = [3 if normalized else 3 / most] * 3
    glb.tree["extensionsRequired"] = ["KHR_mesh_quantization"]
    np.testing.assert_allclose(loaded(tmp_path, glb).points, 3 * CORNERS, atol=3 / most)


def test_draco_is_read_and_damaged_draco_refused(tmp_path):
    glb, primitive = tetrahedron()
    packed = np.frombuffer(DracoPy.encode(CORNERS, FACES), "u1")
    view = glb.tree["accessors"][glb.add(packed, "u1")]["bufferView"]
    del glb.tree["accessors"][0]["bufferView"], glb.tree["accessors"][1]["bufferView"]
    draco = {"bufferView": view, "attributes": {"POSITION": 0}}
    primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    glb.tree["extensionsRequired"] = list(primitive["extensions"])
    cloud = loaded(tmp_path, glb)
    assert trimesh.Trimesh(cloud.points, cloud.faces).volume == pytest.approx(1 / 12, rel=1e-3)
    draco["bufferView"] = 0
    with pytest.raises(SkelightError, match="cannot be read as GLB"):
        loaded(tmp_path, glb)


def test_only_extensions_that_may_move_vertices_are_refused(tmp_path):
    glb, primitive = tetrahedron()
    primitive["material"] = 0
    glb.tree |= {
        "extensionsRequired": ["KHR_texture_basisu", "KHR_materials_unlit"],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"extensions": {"KHR_texture_basisu": {"source": 0}}}],
        "images": [{"bufferView": 0, "mimeType": "image/ktx2"}],
    }
    np.testing.assert_array_equal(loaded(tmp_path, glb).points, CORNERS)
    glb.tree["extensionsRequired"].append("EXT_meshopt_compression")
    with pytest.raises(SkelightError, match="extension EXT_meshopt_compression, which"):
        loaded(tmp_path, glb)


def test_a_sparse_morph_target_on_instances(tmp_path):
    glb, primitive = tetrahedron()
    where, moves = (
        glb.tree["accessors"][glb.add(np.array(rows), kind)]
        for rows, kind in (([3], "u1"), ([[0, 0, 2]], "<f4"))
    )
    sparse = {"count": 1, "indices": where, "values": {"bufferView": moves["bufferView"]}}
    glb.tree["accessors"].append(
        {"count": 4, "type": "VEC3", "componentType": 5126, "sparse": sparse}
    )
    primitive["targets"] = [{"POSITION": len(glb.tree["accessors"]) - 1}]
    glb.tree["meshes"][0]["weights"] = [0.25]
    copies = {"TRANSLATION": glb.add(np.array([[0, 0, 0], [5, 0, 0]]))}
    glb.tree["nodes"][0]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": copies}}
    morphed = CORNERS * [1, 1, 2]
    expected = np.r_[morphed, morphed + [5, 0, 0]]
    assert sorted(loaded(tmp_path, glb).points.tolist()) == sorted(expected.tolist())


def test_a_triangle_fan_in_a_gltf_with_two_buffers(tmp_path):
    glb, primitive = tetrahedron()
    primitive |= {"mode": 6, "indices": glb.add(np.arange(4), "u1")}
    (tmp_path / "my data.bin").write_bytes(glb.buffer)
    embedded = "data:application/octet-stream;base64," + base64.b64encode(bytes(range(4))).decode()
    glb.tree["bufferViews"][-1] |= {"buffer": 1, "byteOffset": 0}
    glb.tree |= {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "my%20data.bin"}, {"uri": embedded}],
    }
    (tmp_path / "a.gltf").write_text(json.dumps(glb.tree))
    cloud = read(tmp_path / "a.gltf")
    assert np.array_equal(cloud.points, CORNERS) and cloud.faces.tolist() == [[0, 1, 2], [0, 2, 3]]
    (tmp_path / "my data.bin").unlink()
    with pytest.raises(SkelightError, match=r"'my data\.bin' is not beside it"):
        read(tmp_path / "a.gltf")


@pytest.mark.parametrize(("size", "unit"), [(0.018, None), (1.8, "m"), (180, None)])
def test_metres_are_believed_only_at_a_plausible_size(tmp_path, size, unit):
    assert loaded(tmp_path, tetrahedron(size * CORNERS)[0]).unit == unit


def fbx(folder, objects="", connections=""):
    """A textured square, 100 cm wide, with Z up, whose node is doubled in size and raised by 7."""
    (folder / "a.fbx").write_text(f"""; FBX 7.4.0 project file
FBXHeaderExtension: {{ FBXVersion: 7400 }}
GlobalSettings: {{ Properties70: {{
    P: "UpAxis", "int", "Integer", "", 2
    P: "FrontAxis", "int", "Integer", "", 1
    P: "UnitScaleFactor", "double", "Number", "", 1
}} }}
Objects: {{
    Geometry: 1, "Geometry::", "Mesh" {{
        Vertices: *12 {{ a: 0,0,0,100,0,0,100,100,0,0,100,0 }}
        PolygonVertexIndex: *4 {{ a: 0,1,2,-4 }}
        LayerElementUV: 0 {{
            MappingInformationType: "ByPolygonVertex"
            ReferenceInformationType: "Direct"
            UV: *8 {{ a: 0,0,1,0,1,1,0,1 }}
        }}
    }}
    Model: 2, "Model::square", "Mesh" {{ Properties70: {{
        P: "Lcl Translation", "Lcl Translation", "", "A", 0, 0, 7
        P: "Lcl Scaling", "Lcl Scaling", "", "A", 2, 2, 2
    }} }}
    Material: 3, "Material::bark", "" {{ ShadingModel: "phong" }}
    Texture: 4, "Texture::bark", "" {{ RelativeFilename: "maps\\bark.png" }}
    {objects}
}}
Connections: {{
    C: "OO", 2, 0
    C: "OO", 1, 2
    C: "OO", 3, 2
    C: "OP", 4, 3, "DiffuseColor"
    {connections}
}}
""")
    return folder / "a.fbx"


SQUARE = np.array([[0, 0, 0], [100, 0, 0], [100, 100, 0], [0, 100, 0]])


def test_fbx_with_its_transform_unit_up_and_texture(tmp_path):
    cloud = read(fbx(tmp_path))
    np.testing.assert_allclose(cloud.points, 2 * SQUARE + [0, 0, 7])
    assert (cloud.faces.tolist(), cloud.unit, cloud.up) == ([[0, 1, 2], [0, 2, 3]], "cm", "z")
    (tmp_path / "maps").mkdir()
    Image.new("RGB", (2, 2), "red").save(tmp_path / "maps/bark.png")
    visual = read(fbx(tmp_path)).scene.geometry["square"].visual
    np.testing.assert_array_equal(visual.uv, SQUARE[:, :2] / 100)
    assert visual.material.baseColorTexture.getpixel((0, 0)) == (255, 0, 0)


def test_an_fbx_skin_follows_its_bone(tmp_path):
    identity = "*16 { a: 1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1 }"
    skin = f"""Model: 5, "Model::bone", "LimbNode" {{ Properties70: {{
        P: "Lcl Translation", "Lcl Translation", "", "A", 0, 0, 30
    }} }}
    Deformer: 6, "Deformer::", "Skin" {{ }}
    Deformer: 7, "SubDeformer::", "Cluster" {{
        Indexes: *4 {{ a: 0,1,2,3 }}
        Weights: *4 {{ a: 1,1,1,1 }}
        Transform: {identity}
        TransformLink: {identity}
    }}"""
    links = "\n".join(f'C: "OO", {pair}' for pair in ("5, 0", "6, 1", "7, 6", "5, 7"))
    np.testing.assert_allclose(read(fbx(tmp_path, skin, links)).points, SQUARE + [0, 0, 30])


def test_an_fbx_without_a_mesh_says_so(tmp_path):
    path = fbx(tmp_path)
    path.write_text(path.read_text().replace('C: "OO", 1, 2', ""))
    with pytest.raises(SkelightError, match="holds no mesh"):
        read(path)


def test_fbx_can_be_read_again_and_again(tmp_path):
    """In a process of its own, whose allocator makes any use of freed memory a crash."""
    program = """import gc, sys, skelight
for _ in range(3):
    points = skelight.read(sys.argv[1]).points
    gc.collect()
print(points.max())"""
    printed = subprocess.check_output(
        [sys.executable, "-c", program, fbx(tmp_path)], env=os.environ | {"PYTHONMALLOC": "debug"}
    )
    assert float(printed) == 200
