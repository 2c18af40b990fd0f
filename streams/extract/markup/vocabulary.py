"""The schema.org names (release 30) that Kraul knows, by term."""


def _by_term(names: str) -> dict[str, str]:
    return {name.lower(): name for name in names.split()}


PRODUCTS = _by_term("""
    Product BusOrCoach Car DietarySupplement Drug IndividualProduct Motorcycle MotorizedBicycle
    ProductCollection ProductGroup ProductModel SomeProducts Vehicle
""")

LOCAL_BUSINESSES = _by_term("""
    LocalBusiness AccountingService AdultEntertainment AmusementPark AnimalShelter ArchiveOrganization
    ArtGallery Attorney AutoBodyShop AutoDealer AutoPartsStore AutoRental AutoRepair AutoWash
    AutomatedTeller AutomotiveBusiness Bakery BankOrCreditUnion BarOrPub BeautySalon BedAndBreakfast
    BikeStore BookStore BowlingAlley Brewery CafeOrCoffeeShop Campground Casino ChildCare ClothingStore
    ComedyClub CommunityHealth ComputerStore ConvenienceStore CovidTestingFacility DaySpa Dentist
    DepartmentStore Dermatology DietNutrition Distillery DryCleaningOrLaundry Electrician ElectronicsStore
    Emergency EmergencyService EmploymentAgency EntertainmentBusiness ExerciseGym FastFoodRestaurant
    FinancialService FireStation Florist FoodEstablishment FurnitureStore GardenStore GasStation
    GeneralContractor Geriatric GolfCourse GovernmentOffice GroceryStore Gynecologic HVACBusiness HairSalon
    HardwareStore HealthAndBeautyBusiness HealthClub HobbyShop HomeAndConstructionBusiness HomeGoodsStore
    Hospital Hostel Hotel HousePainter IceCreamShop IndividualPhysician InsuranceAgency InternetCafe
    JewelryStore LegalService Library LiquorStore Locksmith LodgingBusiness MedicalBusiness MedicalClinic
    MensClothingStore Midwifery MobilePhoneStore Motel MotorcycleDealer MotorcycleRepair MovieRentalStore
    MovieTheater MovingCompany MusicStore NailSalon NightClub Notary Nursing Obstetric OfficeEquipmentStore
    Oncologic Optician Optometric Otolaryngologic OutletStore PawnShop Pediatric PetStore Pharmacy Physician
    PhysiciansOffice Physiotherapy PlasticSurgery Plumber Podiatric PoliceStation PostOffice PrimaryCare
    ProfessionalService Psychiatric PublicHealth PublicSwimmingPool RadioStation RealEstateAgent
    RecyclingCenter Resort Restaurant RoofingContractor SelfStorage ShoeStore ShoppingCenter SkiResort
    SportingGoodsStore SportsActivityLocation SportsClub StadiumOrArena Store TattooParlor TelevisionStation
    TennisComplex TireShop TouristInformationCenter ToyStore TravelAgency VacationRental WholesaleStore
    Winery
""")

COMPANIES = _by_term("Organization Corporation OnlineBusiness OnlineMarketplace OnlineStore")

AVAILABILITIES = _by_term("""
    BackOrder Discontinued InStock InStoreOnly LimitedAvailability MadeToOrder OnlineOnly OutOfStock
    PreOrder PreSale Reserved SoldOut
""")
