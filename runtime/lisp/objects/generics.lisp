;;;; Defining generic functions and their methods. dispatch.lisp calls them.

(%defrecord generic
  %generic-name
  %generic-parameters                   ; its lambda list, or :UNKNOWN until a method gives it one
  %generic-methods
  %generic-initial-methods              ; those that the model's DEFGENERIC form gave
  %generic-order                        ; the positions of the required arguments, weightiest first
  %generic-combination                  ; (operator order), or NIL for the standard one
  %generic-cache                        ; see %EFFECTIVE-METHOD
  %generic-eql-values)                  ; the objects that some method is specialised on

(%defrecord standard-method
  %method-name
  %method-qualifier
  %method-specializers                  ; each a class's name or (eql object)
  %method-parameters
  %method-function)                     ; see %CHAIN-METHODS

(defvar %*generics* nil "Each generic function, as (function . record).")

(defun %generic-p (function)
  (cdr (assoc function %*generics*)))

(defun %ensure-generic (name)
  (let ((symbol (%function-symbol name)))
    (cond ((or (not (fboundp name)) (not (or (%note symbol '%own) (%locked-p symbol))))
           (%define-function name (%new-generic name)))
          ((not (and (%symbol-function symbol) (%generic-p (%symbol-function symbol))))
           (%program-error "~s already names an ordinary function or a macro." name)))
    (%generic-p (%symbol-function symbol))))

(defun %new-generic (name)
  (let ((generic (%make 'generic name :unknown nil nil nil nil nil nil)))
    (%set-note (%function-symbol name) '%generic generic)
    (caar (push (cons (lambda (&rest arguments)
                        (funcall (%effective-method generic arguments) arguments))
                      generic)
                %*generics*))))

(defun %define-generic (name parameters order combination)
  "Define the generic function NAME, or change it. It loses the methods of its last DEFGENERIC."
  (let* ((generic (%ensure-generic name))
         (methods (remove-if (lambda (method) (%memq method (%generic-initial-methods generic)))
                             (%generic-methods generic)))
         (required (%required-part parameters)))
    (dolist (method methods)
      (%check-congruent name parameters (%method-parameters method)))
    (when (and order (not (and (subsetp required order) (= (length order) (length required)))))
      (%program-error "~s is not an order of the required parameters ~s." order required))
    (setf (%generic-parameters generic) parameters
          (%generic-methods generic) methods
          (%generic-order generic) (%map (lambda (it) (position it required)) order)
          (%generic-combination generic) (unless (eq (car combination) 'standard) combination)
          (%generic-cache generic) nil)
    generic))

(defun ensure-generic-function (name &key (lambda-list :unknown) argument-precedence-order
                                       documentation &allow-other-keys)
  "Return the generic function NAME, which is made if there is none."
  (%changing (ensure-generic-function name :lambda-list lambda-list :documentation documentation
                                      :argument-precedence-order argument-precedence-order)
    (let ((generic (%ensure-generic name)))
      (unless (eq lambda-list :unknown)
        (setf (%generic-initial-methods generic) nil)
        (%define-generic name lambda-list argument-precedence-order (%generic-combination generic)))
      (when documentation
        (%set-note (%function-symbol name) 'function documentation))
      (fdefinition name))))

(defmacro defgeneric (name parameters &rest options)
  "Define a generic function, with any methods that OPTIONS give."
  (%check-generic parameters options)
  (let ((definition `(%define-generic ',name ',parameters
                                      ',(cdr (assoc :argument-precedence-order options))
                                      ',(cdr (assoc :method-combination options))))
        (methods (%collecting
                   (dolist (option options)
                     (when (eq (car option) :method)
                       (%collect (%method-form name (cdr option))))))))
    `(progn ,(if (%library-p %scope)
                 `(progn (%symbol-function ',name (%new-generic ',name)) ,definition ,@methods)
                 `(setf (%generic-initial-methods ,definition) (list ,@methods)))
            (%set-note (%function-symbol ',name) 'function ,(second (assoc :documentation options)))
            (fdefinition ',name))))

(defun %check-generic (parameters options)
  (%check-options options '(:documentation :method-combination :argument-precedence-order
                            :generic-function-class :method-class)
                  :method 'declare)
  (let ((combination (cdr (assoc :method-combination options))))
    (unless (and (%memq (car combination) '(nil standard + and append list max min nconc or progn))
                 (%memq (second combination) '(nil :most-specific-first :most-specific-last)))
      (%unsupported (format nil "The method combination ~s" combination))))
  (dolist (parameter parameters)
    (when (or (eq parameter '&aux) (and (consp parameter) (cdr parameter)))
      (%program-error "A DEFGENERIC has no classes, defaults or &AUX, as in ~s." parameter))))

(defmacro defmethod (name &rest definition)
  "Add a method to the generic function NAME: a qualifier if any, a lambda list and a body."
  `(progn (%changed 'meaning ',name) ,(%method-form name definition)))

(defun %required-part (parameters)
  "Return the PARAMETERS that come before the first lambda list keyword."
  (and parameters (not (%lambda-keyword-p (car parameters)))
       (cons (car parameters) (%required-part (cdr parameters)))))

(defun %positional-count (parameters)
  (+ (length (%required-part parameters))
     (length (%required-part (cdr (%memq '&optional parameters))))))

(defun %keywords (parameters)
  "Return the keywords that the lambda list PARAMETERS names, and its &ALLOW-OTHER-KEYS."
  (append (%map (lambda (spec)
                  (let ((key (%first-atom spec)))
                    (if (consp key) (car key) (%keyword key))))
                (%required-part (cdr (%memq '&key parameters))))
          (and (%memq '&allow-other-keys parameters) (list '&allow-other-keys))))

(defun %check-congruent (name generic method)
  "Check that a method with the lambda list METHOD can take whatever the GENERIC one can."
  (flet ((shape (parameters)
           (list (length (%required-part parameters))
                 (%positional-count parameters)
                 (not (or (%memq '&rest parameters) (%memq '&key parameters))))))
    (unless (and (equal (shape generic) (shape method))
                 (or (not (%memq '&key method))
                     (%memq '&allow-other-keys method)
                     (subsetp (%keywords generic) (cons '&allow-other-keys (%keywords method)))))
      (%program-error "A method's lambda list ~:a does not fit ~:a, that of the generic function ~
                       ~s. To start afresh, call (fmakunbound '~:*~s)." method generic name))))

(defun %method-form (name definition)
  (let* ((qualifier (and (not (listp (car definition))) (pop definition)))
         (required (%required-part (car definition)))
         (others (nthcdr (length required) (car definition)))
         (auxiliary (%memq '&aux others))
         (parameters (append (%map '%first-atom required) (ldiff others auxiliary)))
         ;; Keywords are checked against all the applicable methods together, so not here.
         (leniency (and (%memq '&key others) (not (%memq '&allow-other-keys others))
                        '(&allow-other-keys)))
         (call `(%apply (%named-lambda nil ,name (,@parameters ,@leniency ,@auxiliary)
                          ,@(cdr definition))
                        %arguments)))
    `(%add-method ',name ',qualifier (list ,@(%map '%specializer-form required)) ',parameters
                  (lambda (%arguments %next)
                    ,(if (%mentions-p '(call-next-method next-method-p) definition '%macro)
                         `(flet ((call-next-method (&rest %new)
                                   (%call-next %next (or %new %arguments)))
                                 (next-method-p () (functionp %next)))
                            ,call)
                         call)))))

(defun %specializer-form (parameter)
  (let ((specializer (if (and (consp parameter) (cdr parameter)) (second parameter) t)))
    (if (consp specializer) `(list 'eql ,(second specializer)) `',specializer)))

(defun %specializer (designator)
  (if (consp designator) designator (%class-name (%class-for designator))))

(defun %add-method (name qualifier specializers parameters function)
  (let ((specializers (%map '%specializer specializers)))
    (%attach-method (%ensure-generic name)
                    (%make 'standard-method name qualifier specializers parameters function))))

(defun %attach-method (generic method)
  "Make METHOD one of GENERIC's, in place of any with its qualifier and specializers."
  (let ((name (%generic-name generic)) (parameters (%method-parameters method)))
    (when (eq (%generic-parameters generic) :unknown)
      (%define-generic name (ldiff parameters (cdr (%memq '&key parameters))) nil nil))
    (%check-congruent name (%generic-parameters generic) parameters)
    (unless (%generic-combination generic)
      (%check-qualifier generic method))
    (dolist (specializer (%method-specializers method))
      (when (consp specializer)
        (pushnew (second specializer) (%generic-eql-values generic))))
    (when (%generic-methods generic)
      (%set-note (%function-symbol name) '%extended t))
    (let ((old (%find-method generic (%method-qualifier method) (%method-specializers method))))
      (setf (%generic-methods generic) (cons method (remove old (%generic-methods generic)))))
    (setf (%method-name method) name
          (%generic-cache generic) nil)
    method))

(defun %check-qualifier (generic method)
  (let ((operator (car (%generic-combination generic))) (qualifier (%method-qualifier method)))
    (unless (%memq qualifier (if operator (list operator :around) '(nil :before :after :around)))
      (error "The qualifier ~s does not suit the generic function ~s."
             qualifier (%generic-name generic)))))

(defun %find-method (generic qualifier specializers)
  (dolist (method (%generic-methods generic))
    (when (and (eq (%method-qualifier method) qualifier)
               (equal (%method-specializers method) specializers)
               (every (lambda (a b) (or (atom a) (eql (second a) (second b))))
                      (%method-specializers method) specializers))
      (return method))))

(defun find-method (function qualifiers specializers &optional (error-p t))
  "Return the method of the generic FUNCTION that has the given QUALIFIERS and SPECIALIZERS."
  (let* ((generic (%generic-of function))
         (parameters (%generic-parameters generic))
         (count (if (listp parameters) (length (%required-part parameters)) 0)))
    (unless (= (length specializers) count)
      (error "~s takes ~d specializer~:p." function count))
    (or (%find-method generic (car qualifiers) (%map '%specializer specializers))
        (and error-p (error "~s has no method for ~s." function specializers)))))

(defun add-method (function method)
  "Put METHOD, which no other generic function may have, into the generic FUNCTION."
  (%changing (add-method function method)
    (let ((owner (%generic-p (fboundp (%method-name (%check-type method 'method))))))
      (when (and owner (not (eq owner (%generic-of function)))
                 (%memq method (%generic-methods owner)))
        (error "~s belongs to another generic function." method))
      (%attach-method (%generic-of function) method)
      function)))

(defun remove-method (function method)
  "Take METHOD out of the generic FUNCTION."
  (let ((generic (%generic-of function)))
    (when (%memq method (%generic-methods generic))
      (%changed 'no-method method))
    (setf (%generic-methods generic) (remove method (%generic-methods generic)))
    (setf (%generic-cache generic) nil)
    function))

(defun method-qualifiers (method)
  "Return the qualifiers of METHOD."
  (%listify (%method-qualifier (%check-type method 'method))))

(defun function-keywords (method)
  "Return the keywords that METHOD names, and whether it allows others."
  (let ((keys (%keywords (%method-parameters (%check-type method 'method)))))
    (values (remove '&allow-other-keys keys) (and (%memq '&allow-other-keys keys) t))))

(defun compute-applicable-methods (function arguments)
  "Return the methods of the generic FUNCTION that suit ARGUMENTS, most specific first."
  (%applicable-methods (%generic-of function) arguments))

(defun %generic-of (function)
  (or (%generic-p function) (%type-error function 'generic-function)))
