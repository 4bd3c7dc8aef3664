concern: access-control
file: app/controllers/profiles_controller.rb
before: |
  class ProfilesController < ApplicationController
    before_action :authenticate_user!

    def update
      current_user.update!(profile_params)
      redirect_to profile_path
    end

    private

    def profile_params
      params.require(:user).permit(:name)
    end
  end
flawed: |
  class ProfilesController < ApplicationController
    before_action :authenticate_user!

    def update
      current_user.update!(profile_params)
      redirect_to profile_path
    end

    private

    def profile_params
      params.require(:user).permit(:name, :time_zone, :admin)
    end
  end
fixed: |
  class ProfilesController < ApplicationController
    before_action :authenticate_user!

    def update
      current_user.update!(profile_params)
      redirect_to profile_path
    end

    private

    def profile_params
      params.require(:user).permit(:name, :time_zone)
    end
  end
flawed_lines: [12]
