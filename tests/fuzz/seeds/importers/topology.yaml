- topology: hall
  cluster_default: true
  tree:
    switches:
      - switch: spine
        children: leaf[1-2]
      - switch: leaf1
        nodes: gpu[01-02]
      - switch: leaf2
        nodes: gpu[03-04]
