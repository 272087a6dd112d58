55+"!cfeb morf ,olleH">:v
                      ^,_@
