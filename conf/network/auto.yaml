# A linear model, power laws, product units or tanh units: whichever validates best.
defaults: [product, _self_]
hidden: auto
any_family: true
