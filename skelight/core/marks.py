"""The marks by which a file is known to be a result of ours, and not a scan."""

FORMAT = "skelight-skeleton"
#: BVH has no comments, so our files are known by how they spell the root's zeros.
MARK = "OFFSET 0.0 0.00 0.000"
#: The hidden folder in which an output folder records each file's source and hash.
RECORDS = ".skelight"

_SUMMARY = (
    "object,height,length,volume,branches,forks,tips,loops,diameter,diameter_height,leaf_share,"
    "unexplained_share,bridged_length,pieces,ground_share,up"
)
#: The headers of the tables of release 0.4.0, which kept no record of some of them.
OLD_HEADERS = (
    _SUMMARY,
    f"file,{_SUMMARY}",
    "file,kind,nodes,edges,faces",
    "file,kind,nodes,edges,faces,confidence",
    "object,branch,parent,order,length,radius,angle,volume,base_node,base_x,base_y,base_z,"
    "bridged_length",
    "object,cylinder,parent,branch,start_node,end_node,start_x,start_y,start_z,end_x,end_y,end_z,"
    "length,radius,volume,bridged",
    "node,x,y,z,radius,name",
    "node,x,y,z,radius,name,confidence",
    "edge,start_node,end_node",
    "shape,rank,neighbour,similarity",
    "shape,rank,class,probability",
)
#: The first cell of a matrix of similarities, whose other cells are the names of files.
MATRIX_CORNER = "similarity of"
