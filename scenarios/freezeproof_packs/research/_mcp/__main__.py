from freezeproof_packs.research._mcp.command import main

if __name__ == "__main__":
    main()
