from gym_gridnav.cli import main

main()
