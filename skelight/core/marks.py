"""The marks by which a file is known to be a result of ours, and not a scan."""

FORMAT = "skelight-skeleton"
#: BVH has no comments, so a later run knows our files by how they spell the root's zeros.
MARK = "OFFSET 0.0 0.00 0.000"
# How each table's header begins, which is how a later run knows it for a result.
HEADERS = (
    "file,object,height,length,",
    "file,kind,nodes,edges,",
    "object,height,length,volume,",
    "object,branch,parent,order,",
    "object,cylinder,parent,branch,",
    "node,x,y,z,radius,name",
    "edge,start_node,end_node",
    "shape,rank,neighbour,similarity",
    "shape,rank,class,probability",
    "similarity of,",
)
